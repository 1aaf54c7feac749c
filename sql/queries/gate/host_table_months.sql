-- One row per pattern of the host table, with the months in which its hosts had work.
select pattern, list(distinct month) as months
from (select distinct pattern from stored.host_table)
join host_totals on host_matches(host, pattern)
group by pattern
