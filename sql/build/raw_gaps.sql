-- Each time that an input lost its thread: a gap, or files that something else deleted.
create or replace table breaks as
select stream, number, unnest(list_transform(gaps, lambda gap: gap.input) || thinned_inputs) as input
from loads
where not is_voided;

-- One row per break in continuity. A history found empty is reported again until a job arrives,
-- and those reports are one gap.
create or replace table raw_gaps as
with reports as (
    select load_id, stream, number, source, finished_date, gap.*
    from (select * exclude (gaps), unnest(gaps) as gap from loads where not is_voided)
)

select
    load_id || ':' || input as gap_id,
    * replace (
        arg_min(before_job_id, number) over same_gap as before_job_id,
        arg_min(before_date, number) over same_gap as before_date
    )
from reports
window same_gap as (partition by stream, input, coalesce(after_job_id, load_id))
qualify number = min(number) over same_gap;
