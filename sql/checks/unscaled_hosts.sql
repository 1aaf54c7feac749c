-- warning: Some hosts have no score, so their work is missing from HEPSPEC-hours. Add them to the host table.
select host, round(sum(unscaled_core_hours), 2) as unscaled_core_hours
from job_runs
where
    job_runs.unscaled_core_hours > 0
    and not is_offsite
    -- A pool with no scores at all accounts in core-hours.
    and exists (select * from job_runs where hepspec_per_core is not null)
group by host
order by unscaled_core_hours desc
