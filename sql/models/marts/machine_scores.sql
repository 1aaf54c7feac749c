-- One row per host and span of time with one score: its latest ad's by then, else its earliest ad's.
-- Only between first_date and last_date is the host known to have advertised just that.
-- materialized: table
-- unique: host, from_unix
-- only if: machine_files
-- changes with: machine
with spans as (
    select
        *,
        -- Another startd of the host, or a pilot on it, may be heard just after the one with the score.
        case
            when score is null and first_date - lag(last_date) over in_time <= reading_gap_seconds()
                then lag({score: score, benchmark_type: benchmark_type, origin: origin}) over in_time
            else {score: score, benchmark_type: benchmark_type, origin: origin}
        end as scored
    from machine_spans
    window in_time as (partition by host order by first_date)
)

select
    host,
    case when row_number() over in_time = 1 then -1 else first_date end as from_unix,
    coalesce(lead(first_date) over in_time, year_2100_unix()) as until_unix,
    first_date,
    last_date,
    scored.score,
    scored.benchmark_type,
    scored.origin,
    lead(scored.score) over in_time as next_score,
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
from spans
window in_time as (partition by host order by first_date)
