-- One row per job and contradiction within its own records, in words.
-- skipped unless: doubtful_jobs
-- columns: ad_hash ubigint, is_correction boolean
with flagged as (
    select *, unnest(string_split(trim(flag_text), ' ')) as flag from weighed_jobs where flag_text != ''
),

others as (
    select ad_hash, newest_epoch as epoch, seen, last_start_unix
    from job_claims
    join last_runs using (ad_hash)
),

disputes as (
    select
        ad_hash,
        flag,
        job.node_cores::bigint * job.nodes as cores,
        case
            when flag like '%wall%' or flag in ('schedd_restart', 'lost_run', 'forced_removal', 'routed_away')
                then [
                    'RemoteWallClockTime',
                    stated(ad.remote_wall_seconds),
                    concat_ws(
                        '; ',
                        case flag
                            when 'schedd_restart' then 'The schedd was restarted under the job'
                            when 'lost_run' then 'HTCondor booked nothing of a run that the ad''s dates show'
                            when 'forced_removal' then 'The job was removed by force while it ran'
                            when 'routed_away'
                                then 'It is the time of the routed job ' || label(ad.routed_to_job_id)
                            when 'wall_exceeds_lifetime'
                                then 'The job existed for ' || (job.end_unix - job.queued_unix) || ' s'
                        end,
                        'LastRemoteWallClockTime is ' || stated(ad.last_wall_seconds),
                        'CommittedTime is ' || stated(ad.committed_seconds),
                        'its last epoch took ' || epoch.seconds::bigint || ' s',
                        'the queue showed ' || seen.wall_seconds::bigint || ' s at '
                        || stated_time(seen.seen_unix),
                        'its last run began ' || (job.end_unix - last_start_unix) || ' s before its end'
                    ),
                    coalesce(job.wall_seconds::bigint || ' s', 'nothing')
                ]
            when flag in ('disputed_cpu_time', 'absurd_cpu_time') then [
                'RemoteUserCpu',
                stated(ad.user_cpu_seconds) || ', and RemoteSysCpu ' || stated(ad.system_cpu_seconds),
                concat_ws(
                    '; ',
                    'CumulativeRemoteUserCpu is ' || stated(ad.cumulative_user_cpu_seconds),
                    'its last epoch has ' || epoch.cpu_seconds::bigint || ' s',
                    'the queue showed ' || seen.cpu_seconds::bigint || ' s',
                    'its wall time is ' || job.wall_seconds::bigint || ' s'
                ),
                coalesce(job.cpu_seconds::bigint || ' s', 'no') || ' CPU time'
            ]
            when flag in ('disputed_cores', 'absurd_cores', 'stale_slot_size') then [
                'CpusProvisioned',
                stated(ad.cpus_provisioned),
                concat_ws(
                    '; ',
                    'MachineAttrCpus0 is ' || stated(ad.slot_cpus),
                    'RequestCpus is ' || stated(ad.request_cpus),
                    'the queue showed ' || seen.cores,
                    'its last epoch has ' || epoch.node_cores
                ),
                'cores: ' || job.node_cores
                || case when flag = 'stale_slot_size' then ', GPUs: ' || job.node_gpus else '' end
            ]
            when flag = 'disputed_memory' then [
                'MemoryProvisioned',
                stated(ad.provisioned_memory_mib),
                concat_ws(
                    '; ',
                    'RequestMemory is ' || stated(job.requested_memory_mib),
                    'it used ' || ceil(job.used_memory_mib)::bigint || ' MiB',
                    'the queue showed ' || seen.memory_mib::bigint,
                    'its last epoch has ' || epoch.slot_memory_mib::bigint
                ),
                coalesce(
                    coalesce(job.slot_memory_mib, job.requested_memory_mib)::bigint || ' MiB', 'no memory'
                )
            ]
            when flag = 'disputed_gpus' then [
                'GPUsProvisioned',
                stated(ad.gpus_provisioned),
                concat_ws(
                    '; ',
                    'AssignedGPUs is ' || stated_text(ad.assigned_gpus),
                    'RequestGPUs is ' || stated(ad.request_gpus),
                    'the queue showed ' || seen.gpus,
                    'its last epoch has ' || epoch.node_gpus || coalesce(', ' || label(epoch.gpu_ids), '')
                ),
                'GPUs: ' || job.node_gpus
            ]
            when flag = 'mixed_nodes' then [
                'AllRemoteHosts',
                stated_text(ad.all_remote_hosts),
                'MaxHosts is ' || stated(ad.max_hosts)
                || ' and the universe ' || stated_text(universe_name(job.job_universe))
                || '; the ad gives the cores of one node only',
                'nodes: ' || job.nodes || ', cores on each: ' || job.node_cores
            ]
            when flag in ('disputed_end', 'absurd_date') then [
                case when ad.completion_date > 0 then 'CompletionDate' else 'EnteredCurrentStatus' end,
                stated_time(case when ad.completion_date > 0 then ad.completion_date else ad.status_date end),
                concat_ws(
                    '; ',
                    'QDate is ' || stated_time(ad.q_date),
                    'JobStartDate is ' || stated_time(ad.job_start_date),
                    'EnteredCurrentStatus is ' || stated_time(ad.status_date),
                    'JobFinishedHookDone is ' || stated_time(ad.finished_hook_date)
                ),
                'as ended at ' || stated_time(job.end_unix)
            ]
            when flag = 'disputed_queue_time' then [
                'QDate',
                stated_time(ad.q_date),
                'Its GlobalJobId was made at ' || stated_time(id_unix(ad.global_job_id)),
                'as queued at ' || stated_time(job.queued_unix)
            ]
            when flag = 'disputed_id' then [
                'GlobalJobId',
                stated_text(ad.global_job_id),
                'It is job ' || stated_text(job_id(ad.cluster_id, ad.proc_id))
                || ' of load ' || ad.load_id,
                'to the schedd ' || stated_text(job.schedd)
            ]
            when flag = 'disputed_kind' then [
                case
                    when ad.starter_exit_status is not null then 'StarterExitStatus'
                    when ad.epoch_write_date is not null then 'EpochWriteDate'
                    else 'JobStatus'
                end,
                stated(coalesce(ad.starter_exit_status, ad.epoch_write_date, ad.job_status)),
                'It is in a schedd''s history, which holds only finished jobs',
                'as a finished job'
            ]
            when flag = 'disputed_universe' then [
                'JobUniverse',
                stated_text(universe_name(job.job_universe)),
                'It ran in ' || coalesce(job.slot, 'a slot'),
                'as any other job'
            ]
            when flag = 'disputed_ce_job' then [
                'RoutedToJobId',
                stated_text(ad.routed_to_job_id),
                'It ran in ' || coalesce(job.slot, 'a slot'),
                'as any other job'
            ]
            when flag = 'disputed_routing' then [
                'RoutedFromJobId',
                stated_text(ad.routed_from_job_id),
                'It lacks RoutedBy, which a JobRouter sets',
                'as local work'
            ]
            when flag = 'disputed_token' then [
                'orig_AuthTokenIssuer',
                stated_text(ad.orig_token_issuer),
                'No JobRouter made the job, and its own AuthTokenIssuer is ' || stated_text(ad.token_issuer),
                coalesce('by the token of ' || job.token.issuer, 'without a token')
            ]
            when flag = 'disputed_host' then [
                'LastRemoteHost',
                concat_ws(' in ', stated_text(ad.last_remote_host), label(ad.last_remote_pool)),
                concat_ws(' in ', 'Its last epoch names ' || epoch.slot, epoch.pool),
                'to ' || stated_text(job.slot)
            ]
            when flag = 'costly_expression' then [
                label(ad.unevaluated), 'an expression', 'It is too costly to evaluate',
                'without that attribute'
            ]
        end as words,
        -- NULL stands for all that the job is billed.
        case
            when flag = 'absurd_wall_time' then coalesce(job.end_unix - job.started_unix, 0) * cores
            -- A lost run that no reading saw can have taken all the time that no other run did.
            when flag = 'lost_run' and job.wall_seconds = ad.remote_wall_seconds
                then cores * greatest(job.end_unix - job.started_unix - job.wall_seconds, 0)
            when words[1] = 'RemoteWallClockTime'
                then cores * nullif(
                    abs(job.wall_seconds - coalesce(valid_seconds(ad.remote_wall_seconds), 0)), 0
                )
            when flag in ('disputed_cores', 'stale_slot_size') then job.wall_seconds * job.nodes * greatest(
                abs(job.node_cores - valid_count(ad.cpus_provisioned)),
                abs(job.node_cores - valid_count(ad.slot_cpus))
            )
            when flag in ('disputed_cpu_time', 'absurd_cpu_time', 'disputed_queue_time') then 0
        end as core_seconds_at_stake,
        flag in ('schedd_restart', 'lost_run', 'forced_removal', 'routed_away', 'stale_slot_size')
        -- Each proc of a parallel job lists the hosts of all.
        or flag = 'mixed_nodes' and job.job_universe = 11 and job.nodes = listed_count(ad.all_remote_hosts)
        is true as is_correction
    from doubtful_ads as ad
    join flagged as job using (ad_hash)
    join others using (ad_hash)
)

select ad_hash, flag, words, core_seconds_at_stake / 3600 as core_hours_at_stake, is_correction
from disputes
where words is not null
