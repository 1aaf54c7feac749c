-- One row per job and contradiction within its own records, in words.
-- Only the few flagged jobs come here, so their claims are read again from their ads.
with flagged as (
    select *, unnest(string_split(trim(flag_text), ' ')) as flag from job_facts where flag_text != ''
),

last_epochs as (
    select ad_hash, arg_max(epoch_runs, start_unix) as epoch
    from (select ad_hash, global_job_id, born_date from job_facts where flag_text != '')
    join epoch_runs using (global_job_id, born_date)
    group by ad_hash
),

claims as (
    select distinct on (ad_hash) * from slice_ads semi join flagged using (ad_hash)
),

disputes as (
    select
        ad_hash,
        flag,
        job.node_cores::bigint * job.nodes as cores,
        case
            when flag in ('schedd_restart', 'disputed_wall_time', 'absurd_wall_time', 'wall_exceeds_lifetime')
                then [
                    'RemoteWallClockTime',
                    stated(ad.remote_wall_seconds),
                    concat_ws(
                        '; ',
                        case when flag = 'schedd_restart' then 'The schedd was restarted under the job' end,
                        'LastRemoteWallClockTime is ' || stated(ad.last_wall_seconds),
                        'CommittedTime is ' || stated(ad.committed_seconds),
                        'its last epoch took ' || epoch.seconds::bigint || ' s',
                        'the queue showed ' || seen.wall_seconds::bigint || ' s at '
                        || stated_time(seen.seen_unix),
                        'its last run began ' || (job.end_unix - job.last_start_unix) || ' s before its end'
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
            when flag in ('disputed_cores', 'absurd_cores') then [
                'CpusProvisioned',
                stated(ad.cpus_provisioned),
                concat_ws(
                    '; ',
                    'MachineAttrCpus0 is ' || stated(ad.slot_cpus),
                    'RequestCpus is ' || stated(ad.request_cpus),
                    'the queue showed ' || seen.node_cores,
                    'its last epoch has ' || epoch.node_cores
                ),
                'cores: ' || job.node_cores
            ]
            when flag = 'disputed_gpus' then [
                'GPUsProvisioned',
                stated(ad.gpus_provisioned),
                concat_ws(
                    '; ',
                    'AssignedGPUs is ' || stated_text(ad.assigned_gpus),
                    'RequestGPUs is ' || stated(ad.request_gpus),
                    'its last epoch has ' || epoch.node_gpus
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
            when flag in ('schedd_restart', 'disputed_wall_time')
                then cores * nullif(
                    greatest(
                        abs(job.wall_seconds - coalesce(valid_seconds(ad.remote_wall_seconds), 0)),
                        seen.wall_seconds - coalesce(valid_seconds(ad.remote_wall_seconds), 0)
                    ),
                    0
                )
            when flag = 'disputed_cores' then job.wall_seconds * job.nodes * greatest(
                abs(job.node_cores - valid_count(ad.cpus_provisioned)),
                abs(job.node_cores - valid_count(ad.slot_cpus)),
                valid_count(ad.request_cpus) - job.node_cores,
                seen.node_cores - job.node_cores
            )
            when flag in ('disputed_cpu_time', 'absurd_cpu_time', 'disputed_queue_time') then 0
        end as core_seconds_at_stake
    from claims as ad
    join flagged as job using (ad_hash)
    left join last_epochs using (ad_hash)
    left join queue_peaks as peaks
        on peaks.global_job_id = ad.global_job_id and peaks.born_date = ad.born_date
        and peaks.owner = ad.owner
)

select ad_hash, flag, words, core_seconds_at_stake / 3600 as core_hours_at_stake
from disputes
where words is not null
