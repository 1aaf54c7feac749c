-- warning: Some hosts have no score, so their work is missing from HEPSPEC-hours.
-- next step: Add them to the host table. `condor-ledger status` prints the rows.
select coalesce(host, 'runs that name no host') as host, round(core_hours, 2) as unscaled_core_hours
from unscaled_usage
-- A pool with no scores at all accounts in core-hours.
where exists (select 1 from host_totals where highest_score is not null)
order by unscaled_core_hours desc, host
