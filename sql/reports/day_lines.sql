-- One row per end day, VO and project, over all the months that the report shows.
-- materialized: table
select
    ended_at::date as day,
    vo,
    project,
    is_offsite,
    count(*) as jobs,
    exact_sum(columns('_hours$'))
from jobs
semi join report_window on ended_at::date between shown_from and counted_until
group by day, vo, project, is_offsite
