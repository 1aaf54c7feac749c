-- One row per parsed record, in order: what it is and which second it is filed under.
-- The kind 'other' is counted as not final and never stored.
with traits as (
    select
        *,
        coalesce(valid_unix(completion_date), valid_unix(status_date)) as end_unix,
        -- A machine ad can carry a GlobalJobId, and a job can claim any MyType.
        job_status is null and (
            lower(my_type) in ('machine', 'slot')
            or (my_type is null and global_job_id is null and machine is not null)
        ) is true as is_machine,
        job_status is null and lower(my_type) not in ('job', '') is true as is_daemon,
        coalesce(banner_type, '') not in ('', 'EPOCH') as is_side_record,
        'Export whole ads with: condor_history -long' as advice
    from records
),

verdicts as (
    select
        *,
        case
            when problem is not null then problem
            when input = 'hook_dir' then
                case when global_job_id is null then 'the record has no GlobalJobId' end
            when is_machine then
                case when coalesce(machine, name) is null then 'the machine ad names no machine' end
            when is_daemon or is_side_record or input = 'machine_ads' then null
            when coalesce(global_job_id, '') = '' then 'the record has no GlobalJobId. ' || advice
            when epoch_write_date is not null or banner_type = 'EPOCH' then null
            when starter_exit_status is not null or job_status in (0, 1, 2, 5, 6, 7) then null
            when job_status not in (3, 4) then 'JobStatus ' || job_status || ' does not exist'
            when job_status is null and valid_unix(completion_date) is null
                then 'without JobStatus or a CompletionDate the job may be unfinished. ' || advice
            when (job_status is distinct from 3) and remote_wall_seconds is null
                then 'the job completed but has no RemoteWallClockTime. ' || advice
            when end_unix is null
                then 'neither CompletionDate nor EnteredCurrentStatus is a date. ' || advice
            when valid_unix(q_date) is null and id_unix(global_job_id) is null
                then 'the GlobalJobId has no time part and there is no QDate. ' || advice
        end as reason,
        case
            when reason is not null then 'reject'
            when input = 'hook_dir' then 'hook'
            when is_machine and input in ('machine_ads', 'import') then 'machine'
            when is_machine or is_daemon or is_side_record or input = 'machine_ads' then 'other'
            -- Shadows that only transfer files have negative proc ids.
            when valid_unix(epoch_write_date) is not null and coalesce(proc_id, 0) >= 0 then 'epoch'
            when epoch_write_date is not null or banner_type = 'EPOCH' then 'other'
            when starter_exit_status is not null or job_status not in (3, 4) then 'other'
            else 'job'
        end as kind
    from traits
)

select
    kind,
    reason,
    coalesce(
        case kind
            when 'job' then end_unix
            when 'epoch' then valid_unix(epoch_write_date)
            when 'machine' then coalesce(valid_unix(last_heard_date), valid_unix(daemon_date))
            when 'hook' then valid_unix(hook_date)
        end,
        0
    )::bigint as record_date,
    born_unix(global_job_id, q_date)::bigint as born_date
from verdicts
