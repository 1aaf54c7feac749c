-- One row per parsed record, in order: what it is and which second it is filed under.
-- That follows from its input and its banner. Attributes decide only where those say nothing.
-- The kind 'other' is counted as not final and never stored.
with traits as (
    select
        *,
        -- A machine ad can carry a GlobalJobId.
        job_status is null and (
            lower(my_type) in ('machine', 'slot')
            or (my_type is null and global_job_id is null and machine is not null)
        ) is true as is_machine,
        job_status is null and lower(my_type) not in ('job', '') is true as is_daemon,
        coalesce(banner_type, '') not in ('', 'EPOCH') as is_side_record,
        -- Whatever a schedd writes to these has left its queue.
        input in ('history', 'per_job_dir', 'remote_history')
        and coalesce(banner_type, '') = '' as is_from_history,
        job_status in (0, 1, 2, 5, 6, 7) is true as is_in_queue,
        -- A schedd sets the first as a job leaves, and has deleted the second by then.
        (finished_hook_date is not null and remote_host is null)
        or (is_of_known_schedd and banner_type = '') is true as has_left_a_schedd,
        'Export whole ads with: condor_history -long' as advice
    from records
),

candidates as (
    select
        *,
        case
            when input = 'hook_dir' then 'hook'
            when is_machine and input in ('machine_ads', 'import') then 'machine'
            when is_machine or is_daemon or is_side_record or input = 'machine_ads' then 'other'
            when is_from_history then 'job'
            when banner_type = 'EPOCH' or input = 'remote_epochs' then 'epoch'
            when epoch_write_date is not null and (is_in_queue or input = 'epochs') then 'epoch'
            when is_in_queue then 'other'
            when has_left_a_schedd then 'job'
            when starter_exit_status is not null then 'run or job'
            when epoch_write_date is null or banner_type = '' then 'job'
            when remote_host is not null then 'epoch'
            else 'run or job'
        end as candidate,
        -- An owner can blank a job's id, and cannot change its cluster and proc.
        coalesce(
            nullif(cut_text(global_job_id, longest_identifier()), ''),
            case when is_from_history then '#' || job_id(cluster_id, proc_id) end
        ) as job_name
    from traits
),

-- DuckDB plans a macro's argument once for each use, so each date has a step of its own.
ids as (select *, id_unix(job_name) as id_date from candidates),

births as (select *, born_unix(id_date, q_date) as born_date from ids),

ends as (
    select
        *,
        coalesce(
            valid_unix(completion_date),
            valid_unix(status_date),
            case when is_from_history then coalesce(valid_unix(finished_hook_date), born_date) end
        ) as end_unix
    from births
),

verdicts as (
    select
        *,
        case
            when problem is not null then problem
            when candidate = 'other' then null
            when candidate = 'machine' then
                case when coalesce(machine, name) is null then 'the machine ad names no machine' end
            when job_name is null and candidate != 'epoch'
                then 'the record has no GlobalJobId. ' || advice
            when candidate in ('hook', 'epoch') then null
            when candidate = 'run or job'
                then 'it has StarterExitStatus or EpochWriteDate, so it may be a record of one run and not '
                    || 'of a job. If it is from a schedd''s history file, import that with --source NAME'
            when coalesce(end_unix, 0) = 0 and (is_from_history or job_status in (3, 4))
                then 'neither CompletionDate nor EnteredCurrentStatus is a date. ' || advice
            -- An owner can blank an attribute, and cannot make a whole ad a cut-down one.
            when is_from_history and (remote_wall_seconds is not null or is_whole_ad(attribute_count))
                then null
            when job_status not in (3, 4) then 'JobStatus ' || job_status || ' does not exist'
            when job_status is null and valid_unix(completion_date) is null
                then 'without JobStatus or a CompletionDate the job may be unfinished. ' || advice
            when has_left_a_schedd and is_whole_ad(attribute_count) then null
            when coalesce(job_status, 4) = 4 and remote_wall_seconds is null
                then 'the job completed but has no RemoteWallClockTime. ' || advice
            when valid_unix(q_date) is null and id_date is null
                then 'the GlobalJobId has no time part and there is no QDate. ' || advice
        end as reason
    from ends
)

select
    case
        when reason is not null then 'reject'
        -- Shadows that only transfer files have negative proc ids.
        when candidate = 'epoch' and (valid_unix(epoch_write_date) is null or job_name is null or proc_id < 0)
            then 'other'
        else candidate
    end as kind,
    reason,
    job_name as global_job_id,
    coalesce(
        case kind
            when 'job' then end_unix
            when 'epoch' then valid_unix(epoch_write_date)
            when 'machine' then coalesce(valid_unix(last_heard_date), valid_unix(daemon_date))
            when 'hook' then valid_unix(hook_date)
        end,
        0
    )::bigint as record_date,
    born_date
from verdicts
-- The rows are matched to the records by position, and DuckDB lets a long block overtake a short one.
order by record_number
