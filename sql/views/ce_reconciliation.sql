-- One row per month and CE: what became of its incoming jobs, and routed jobs that lack their ad.
with copies as (
    select ce_job_id, count(*) as routed_jobs from stored.jobs where ce_job_id is not null group by all
),

incoming_counts as (
    select
        month,
        ce,
        count(*) as incoming,
        count(routed_jobs) as routed,
        count(*) filter (routed_jobs > 1) as rerouted,
        count(*) filter (
            routed_jobs is null and routed_to_job_id is null and not mirrored_wall_seconds > 0
        ) as never_routed
    from ce_jobs
    left join copies on copies.ce_job_id = ce_jobs.global_job_id
    group by all
),

unjoined_counts as (
    select month, ce, count(*) as unjoined
    from stored.jobs
    where routed_from_job_id is not null and ce_job_id is null
    group by all
)

select
    month,
    ce,
    coalesce(sum(incoming), 0)::bigint as incoming,
    coalesce(sum(routed), 0)::bigint as routed,
    coalesce(sum(never_routed), 0)::bigint as never_routed,
    coalesce(sum(incoming - routed - never_routed), 0)::bigint as routed_job_missing,
    coalesce(sum(rerouted), 0)::bigint as rerouted,
    coalesce(sum(unjoined), 0)::bigint as unjoined
from (select * from incoming_counts union all by name select * from unjoined_counts)
group by month, ce
