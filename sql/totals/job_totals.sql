-- One row per day on which jobs ended, and combination of what people ask about them.
select
    end_day,
    vo,
    project,
    owner,
    accounting_group,
    schedd,
    ce,
    size_class(cores, gpus) as size,
    is_offsite,
    count(*) as jobs,
    sum(columns('_hours$'))
from stored.jobs
group by all
