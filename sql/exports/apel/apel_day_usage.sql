-- One row per summary key of the day, with its text as the jobs gave it.
-- Each run goes under its own cores and benchmark, so wall time x Processors stays exact.
select
    user_dn,
    vo,
    vo_group,
    vo_role,
    submit_host,
    infrastructure,
    benchmark_type,
    nodes,
    cores,
    min(ended_at) as first_ended_at,
    max(ended_at) as last_ended_at,
    sum(exact(wall_seconds)) as wall_seconds,
    sum(exact(coalesce(cpu_seconds, 0))) as cpu_seconds,
    sum(exact(wall_seconds * hepspec_per_core)) as normalised_wall_seconds,
    sum(exact(coalesce(cpu_seconds, 0) * hepspec_per_core)) as normalised_cpu_seconds,
    count(*) filter (counts_the_job) as jobs
from apel_runs
where verdict = 'published'
group by all
