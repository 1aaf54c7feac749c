-- One row per day, VO, project, owner and schedd, with usage spread over the days it ran on.
select
    day,
    vo,
    project,
    owner,
    schedd,
    sum(columns('_hours$'))
from run_day_totals
group by all
