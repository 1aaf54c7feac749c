-- One row per host of this site that ran work without a score, largest first.
select
    host,
    sum(unscaled_core_hours) as core_hours,
    max(last_unscaled_at) as last_run_at,
    arg_max(cpu_model, last_unscaled_at) as cpu_model
from host_totals
where unscaled_core_hours > 0 and not is_offsite
group by host
order by core_hours desc, host
