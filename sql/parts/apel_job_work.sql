-- One row per job that ran and verdict on its runs, under the names that APEL knows it by.
select
    month,
    global_job_id,
    apel_text(submit_host) as submit_host,
    apel_text(vo) as vo,
    verdict,
    -- A job counts with its published runs, if it has any.
    (row_number() over (partition by month, ad_hash order by verdict != 'published', verdict) = 1)::bigint
        as jobs,
    coalesce(core_hours, 0) as core_hours,
    coalesce(hepspec_hours, 0) as hepspec_hours
from (
    select
        month, ad_hash, global_job_id, submit_host, vo, verdict,
        sum(core_hours) as core_hours,
        sum(hepspec_hours) as hepspec_hours
    from apel_verdicts
    where verdict not in ('never_ran', 'not_billable')
    group by all
)
