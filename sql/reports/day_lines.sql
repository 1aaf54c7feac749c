-- One row per end day, VO and project, over all the months that the report shows.
-- It stands in for delivered_days, whose last digits can differ between two builds.
-- materialized: table
select end_day as day, vo, project, is_offsite, count(*) as jobs, exact_sum(columns('_hours$'))
from stored.jobs
semi join report_window on end_day between shown_from and counted_until
group by day, vo, project, is_offsite
union all by name
select * from imported_days semi join report_window on day between shown_from and counted_until
