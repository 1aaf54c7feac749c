-- error: The runs of a day's jobs do not sum to those jobs. Run: condor-ledger rebuild
with signed_hours as (
    select ended_at, 1 as sign, core_hours, cpu_hours, hepspec_hours from jobs
    union all
    select job_ended_at, -1, core_hours, cpu_hours, hepspec_hours from job_runs
)

select
    ended_at::date as day,
    sum(sign * core_hours) as core_hours_over,
    sum(sign * cpu_hours) as cpu_hours_over,
    sum(sign * hepspec_hours) as hepspec_hours_over
from signed_hours
group by day
having
    greatest(abs(core_hours_over), abs(cpu_hours_over), abs(hepspec_hours_over))
    > 1e-9 * (1 + greatest(sum(core_hours), sum(cpu_hours), sum(hepspec_hours)))
