-- One row per reason why a job of the month has no E record, or one that is not exact.
select
    case
        when not is_billable then 'not_billable'
        when is_offsite and not settings.include_offsite then 'offsite'
        when wall_seconds is null then 'no_wall_time'
        when runs = 0 then null
        when abs(core_hours * 3600 - wall_seconds * cores) > 1 then 'mixed_cores'
        when cpu_seconds is null then 'assumed_cpu_time'
        when list_contains(flags, 'cores_assumed') then 'assumed_cores'
    end as reason,
    count(*) as jobs,
    coalesce(sum(core_hours), 0) as core_hours,
    coalesce(sum(hepspec_hours), 0) as hepspec_hours,
    min(global_job_id) as example
from jobs
cross join torque_settings as settings
where is_in_period(ended_at) and reason is not null
group by reason
