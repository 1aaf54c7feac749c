-- One row per time that a load reported a gap. An input reports the same gap until it has moved on.
-- materialized: table
-- unique: report_id
with reports as (
    select
        * exclude (gap),
        unnest(gap),
        row_number() over (partition by load_id, gap.input order by position) as number_in_input
    from (
        select
            load_id,
            stream,
            number,
            source,
            command,
            is_voided,
            finished_date,
            unnest(gaps) as gap,
            generate_subscripts(gaps, 1) as position
        from loads
    )
),

voided_schedds as (
    select stream, number, unnest(schedds) as schedd from files where is_voided
)

select
    *,
    concat_ws(':', load_id, input, nullif(number_in_input, 1)) as report_id,
    arg_min(report_id, number) over (
        partition by
            stream,
            input,
            case
                when command = 'import' then report_id
                when unread_file is not null then file_keys[-1]
                else coalesce(after_job_id, report_id)
            end
    ) as gap_id
from reports
where
    (not is_voided or (outlives_void and command = 'run'))
    -- Reading another schedd's history by mistake breaks nothing, once that load is voided.
    and not exists (
        select 1
        from voided_schedds as mistaken
        where
            mistaken.stream = reports.stream
            and mistaken.number <= reports.number
            and schedd_of(after_job_id) != schedd_of(before_job_id)
            and mistaken.schedd in (schedd_of(after_job_id), schedd_of(before_job_id))
    )
