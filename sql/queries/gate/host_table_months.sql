-- One row per pattern or CPU model of the host table, with the months in which its hosts had work.
select coalesce(pattern, listed.cpu_model) as pattern, list(distinct month) as months
from (select distinct pattern, cpu_model from stored.host_table) as listed
join host_totals on host_matches(host, pattern) or lower(listed.cpu_model) = lower(host_totals.cpu_model)
group by all
