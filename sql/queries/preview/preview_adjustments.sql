-- One row per closed month and cause of its adjustments.
select
    month,
    cause,
    sum(jobs)::bigint as jobs,
    exact_sum(core_hours)::double as core_hours,
    exact_sum(hepspec_hours)::double as hepspec_hours
from adjustments
group by all
