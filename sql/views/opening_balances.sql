-- One row per month, VO and CE of the totals that were imported from before the books opened.
-- A month in which any job of ours ended has none.
select *
from stored.opening_totals
where month not in (select strftime(end_day, '%Y-%m') from job_totals)
