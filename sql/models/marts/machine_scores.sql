-- One row per host and span of time with one score: its latest ad's by then, else its earliest ad's.
-- Only between first_date and last_date is the host known to have advertised just that.
-- materialized: table
-- unique: host, from_unix
-- only if: machine_files
-- changes with: machine
select
    host,
    case when row_number() over in_time = 1 then -1 else first_date end as from_unix,
    coalesce(lead(first_date) over in_time, year_2100_unix()) as until_unix,
    first_date,
    last_date,
    score,
    benchmark_type,
    origin,
    lead(score) over in_time as next_score,
    has_glideins,
    collectors,
    cpu_model,
    gpu_model,
    -- A slot can be as large as its startd, and the span may be of another startd of the host.
    case
        when host not in (select host from startd_spans where startd != '')
            then {cores: cores, gpus: gpus, memory_mib: memory_mib}
    end
        as size
from machine_spans
window in_time as (partition by host order by first_date)
