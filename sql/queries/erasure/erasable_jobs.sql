-- One row per job in the books or in a queue, with what an erasure must fix of it.
select
    global_job_id,
    ad_hash,
    owner,
    ce_job_id,
    ended_at,
    queued_at,
    is_erased,
    fixed_conditions,
    {
        fqan: fqan,
        project: project,
        accounting_group: accounting_group,
        user_dn: user_dn,
        is_from_portal: is_from_portal
    } as identity
from stored.jobs
union all by name
select
    global_job_id,
    owner,
    ce_job_id,
    queued_at,
    seen_at as ended_at,
    false as is_erased,
    {
        fqan: vo,
        project: project,
        accounting_group: accounting_group,
        user_dn: null::text,
        is_from_portal: is_from_portal
    } as identity
from stored.unfinished_jobs
