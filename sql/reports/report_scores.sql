-- One row per source and type of benchmark score. It goes by runs, as each has its own score.
select benchmark_source, benchmark_type, exact_sum(core_hours) as core_hours
from stored.job_runs
semi join report_window on end_day <= counted_until
where is_period_month(month) and is_covered(vo, project) and benchmark_source is not null
group by benchmark_source, benchmark_type
having sum(core_hours) > 0
order by benchmark_source, benchmark_type
