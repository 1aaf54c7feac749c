-- One row per break in continuity. A history found empty is reported again until a job arrives,
-- and those reports are one gap.
-- materialized: table
-- unique: gap_id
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
qualify number = min(number) over same_gap
