-- One row per day on which jobs ended, day on which they ran, VO, project, owner, schedd and place.
select
    end_day,
    midnight::date as day,
    vo,
    project,
    owner,
    schedd,
    is_offsite,
    sum(share_of_day(started_at, ended_at, midnight) * columns('_hours$'))
from (select *, unnest(midnights_of(started_at, ended_at)) as midnight from stored.job_runs)
group by all
