-- One row per day on which jobs ended, day on which they ran, VO, project, owner, schedd and place.
select
    end_day,
    day,
    vo,
    project,
    owner,
    schedd,
    is_offsite,
    sum(share_of_day(started_at, ended_at, day) * columns('_hours$'))
from (select *, unnest(days_of_run(started_at, ended_at)) as day from stored.job_runs)
group by all
