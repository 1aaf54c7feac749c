-- One row per run that the job exit hook reported. Job owners can forge these, so none is billed.
select
    global_job_id,
    recorded_at as ended_at,
    ad_attr(ad, 'Owner') as owner,
    ad_attr(ad, 'LedgerHookReason') as reason,
    coalesce(
        ad_attr(ad, 'LedgerHookHost'), lower(split_part(ad_attr(ad, 'RemoteHost'), '@', -1))
    ) as host,
    try_cast(ad_attr(ad, 'LedgerHookScore') as double) as hepspec_per_core,
    try_cast(ad_attr(ad, 'JobDuration') as double) as wall_seconds,
    try_cast(ad_attr(ad, 'RemoteUserCpu') as double)
    + try_cast(ad_attr(ad, 'RemoteSysCpu') as double) as cpu_seconds,
    try_cast(ad_attr(ad, 'CpusProvisioned') as integer) as cores,
    try_cast(ad_attr(ad, 'ExitCode') as integer) as exit_code,
    load_id,
    ad
from ads
where kind = 'hook'
