-- warning: Some hosts score over 200 a core. If that is the whole machine's score, give its cores.
select host, benchmark_source, benchmark_origin, max(hepspec_per_core) as score
from job_runs
where hepspec_per_core > 200
group by all
