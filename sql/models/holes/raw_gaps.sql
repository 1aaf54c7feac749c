-- One row per gap, unless its own input has since shown that nothing was lost.
-- materialized: table
-- unique: gap_id
with reports as (
    select
        *,
        finished_date - lag(finished_date) over (partition by gap_id order by number) > overdue_seconds()
            as follows_pause
    from gap_reports
),

merged as (
    select
        gap_id,
        arg_min(load_id, number) as load_id,
        min(number) as number,
        max(number) as last_number,
        min(finished_date) filter (report_id = gap_id) as finished_date,
        -- While nobody read the input, a break that no job had followed may have swallowed more.
        max(reports.number) filter (follows_pause and unread_file is null) as widened_number,
        -- A broken place gains its later bound with time. A damaged file's neighbours rotate away.
        unnest(arg_max(
            struct_pack(
                stream, source, input, cause, after_job_id, after_date, before_job_id, before_date,
                later_job_id, holds_cursor, follows_load_id, unread_file, file_keys
            ),
            case when unread_file is null then reports.number else -reports.number end
        ))
    from reports
    group by gap_id
),

whole_copies as (
    select stream, number, unnest(whole_files) as file_key from loads where not is_voided
),

late_bounds as (
    select input, after_job_id, arg_max(later_job_id, newest_date) as later_job_id
    from (select unnest(late_bounds, recursive := true) from loads)
    where later_job_id is not null
    group by input, after_job_id
)

select merged.* replace (coalesce(merged.later_job_id, late_bounds.later_job_id) as later_job_id)
from merged
left join late_bounds using (input, after_job_id)
where
    not exists (
        select 1
        from whole_copies as copies
        where
            list_contains(merged.file_keys, copies.file_key)
            and (copies.stream != merged.stream or copies.number >= merged.number)
    )
    -- The cursor stayed, and a later read found its place again.
    and not (holds_cursor and exists (
        select 1
        from loads
        where
            loads.stream = merged.stream
            and loads.number > merged.last_number
            and not loads.is_voided
            and len(loads.errors) = 0
            and merged.input in list_transform(loads.inputs, lambda place: split_part(place, ':', 1))
            and merged.input not in list_transform(loads.gaps, lambda gap: gap.input)
    ))
