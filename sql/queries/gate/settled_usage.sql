-- One row per listed month and party that its work is booked to.
select
    month_of(end_day) as month,
    vo,
    project,
    is_offsite,
    sum(jobs)::bigint as jobs,
    exact_sum(columns('^(core|cpu|gpu|hepspec)_hours$'))::double
from job_totals
where month_of(end_day) in (select listed_months.month from listed_months)
group by all
