-- One row per VO with jobs that ended in the month that is under way.
select vo, sum(jobs)::bigint as jobs, sum(core_hours) as core_hours, sum(hepspec_hours) as hepspec_hours
from job_totals
where month_of(end_day) = month_of(book_today())
group by vo
order by vo
