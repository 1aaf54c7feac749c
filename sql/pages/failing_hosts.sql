-- One row per month and host that failed more runs than the same owners' runs elsewhere.
-- materialized: table
select host, month, runs, failed_runs, fast_failed_runs, expected_failed_runs
from chosen_host_failures
where is_unusual and host = (select coalesce(choice.host, chosen_host_failures.host) from choice)
order by month desc, failed_runs desc, host
