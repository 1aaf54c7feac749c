-- One row per gap, unless its own input has since shown that nothing was lost.
-- materialized: table
-- unique: gap_id
with merged as (
    select
        gap_id,
        arg_min(load_id, number) as load_id,
        min(number) as number,
        max(number) as last_number,
        min(finished_date) filter (report_id = gap_id) as finished_date,
        -- A broken place gains its later bound with time. A damaged file's neighbours rotate away.
        unnest(arg_max(
            struct_pack(
                stream, source, input, cause, after_job_id, after_date, before_job_id, before_date,
                later_job_id, holds_cursor, follows_load_id, unread_file, file_keys
            ),
            case when unread_file is null then gap_reports.number else -gap_reports.number end
        ))
    from gap_reports
    group by gap_id
),

whole_copies as (
    select stream, number, unnest(whole_files) as file_key from loads where not is_voided
),

-- A source that was renamed meanwhile leaves it to its successor to find the later bound.
successors as (
    select
        after_job_id,
        unnest(arg_min(struct_pack(before_job_id, before_date, later_job_id), before_date))
    from merged
    where later_job_id is not null and follows_load_id is not null
    group by after_job_id
)

select
    merged.* replace (
        coalesce(merged.before_job_id, successors.before_job_id) as before_job_id,
        coalesce(merged.before_date, successors.before_date) as before_date,
        coalesce(merged.later_job_id, successors.later_job_id) as later_job_id
    )
from merged
left join successors on successors.after_job_id = merged.after_job_id and merged.holds_cursor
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
