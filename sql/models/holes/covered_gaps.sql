-- One row per gap whose jobs one unbroken read has brought since.
-- unique: gap_id
with holdings as (
    select
        held.global_job_id,
        held.record_date,
        held.input,
        held.origin,
        load_id,
        loads.stream,
        loads.number,
        -- A per-job folder is one line of reads, under whatever name.
        case when held.input = 'per_job_dir' then loads.folder_read_since end as folder_read_since
    from ads_near_gaps as held
    join loads using (load_id)
    -- A sighting stands for a stored copy, which may have been voided since.
    where
        held.global_job_id in (select global_job_id from ads_near_gaps where kind = 'job')
        and not (loads.command = 'import' and len(loads.errors) > 0)
),

-- An input holds the job before the gap and a job after it. Each import is an input of its own.
bridges as (
    select
        gaps.gap_id,
        later.stream,
        later.input,
        least(earlier.number + 1, later.number) as first_number,
        greatest(earlier.number, later.number) as last_number,
        earlier.folder_read_since = later.folder_read_since as is_one_folder
    from raw_gaps as gaps
    join holdings as earlier on earlier.global_job_id = gaps.after_job_id
    join holdings as later on later.global_job_id = gaps.later_job_id and later.input = earlier.input
    where
        case
            when later.input = 'import' or (later.stream = gaps.stream and later.input = gaps.input)
                then later.load_id = earlier.load_id
                -- Files from both sides of the gap prove nothing, unless they hold a job from within it.
                and (later.origin = earlier.origin or exists (
                    select 1
                    from holdings as inside
                    where
                        inside.load_id = later.load_id
                        and schedd_of(inside.global_job_id) = schedd_of(later.global_job_id)
                        and inside.record_date
                        between least(after_date, before_date) and greatest(after_date, before_date)
                        and inside.global_job_id not in (
                            select global_job_id from holdings as own
                            where own.stream = gaps.stream and own.input = gaps.input
                                and own.load_id != later.load_id
                        )
                ))
            else later.stream = earlier.stream or is_one_folder
        end
),

-- A first poll has no earlier bound, so one read must reach further back than it did.
reaches as (
    select gaps.gap_id, bound.stream, bound.input, bound.number, bound.number, false
    from raw_gaps as gaps
    join holdings as bound on bound.global_job_id = gaps.before_job_id
    join holdings as older
        on older.load_id = bound.load_id
        and older.input = bound.input
        and schedd_of(older.global_job_id) = schedd_of(bound.global_job_id)
        and older.record_date <= bound.record_date
    anti join holdings as polled
        on polled.load_id = gaps.load_id and polled.global_job_id = older.global_job_id
    where gaps.after_job_id is null and gaps.unread_file is null and bound.input != 'per_job_dir'
)

select distinct covers.gap_id
from (select * from bridges union select * from reaches) as covers
-- An input that lost the same jobs holds both bounds too.
anti join breaks as own
    on own.stream = covers.stream
    and own.input = covers.input
    and own.number between covers.first_number and covers.last_number
    and covers.is_one_folder is not true
