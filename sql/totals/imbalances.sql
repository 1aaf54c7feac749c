-- One row per job that stands in jobs twice, and per day whose runs do not sum to its jobs.
with repeated_ids as (
    select hash(global_job_id) as id_hash from stored.jobs group by id_hash having count(*) > 1
),

signed_hours as (
    select end_day, 1 as sign, core_hours, cpu_hours, hepspec_hours from stored.jobs
    union all
    select end_day, -1, core_hours, cpu_hours, hepspec_hours from stored.job_runs
)

select min(end_day) as end_day, global_job_id as repeated_job_id, null::double as hours_over
from stored.jobs
-- Hashes are far quicker to group than ids, and rule out nearly every job.
semi join repeated_ids on id_hash = hash(global_job_id)
-- An owner can give a job the id of another, and cannot give it the other's cluster or owner.
group by
    global_job_id, cluster_id, proc_id, owner, case when id_unix(global_job_id) is null then queued_at end
having count(*) > 1
union all
select
    end_day,
    null,
    greatest(abs(sum(sign * core_hours)), abs(sum(sign * cpu_hours)), abs(sum(sign * hepspec_hours)))
        as hours_over
from signed_hours
group by end_day
having hours_over > 1e-9 * (1 + greatest(sum(core_hours), sum(cpu_hours), sum(hepspec_hours)))
