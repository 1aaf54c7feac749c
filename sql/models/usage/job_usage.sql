-- One row per job that has runs: their sums, and where the last one ran.
-- unique: ad_hash
select
    ad_hash,
    run_number as runs,
    host as last_host,
    cores,
    gpus,
    site,
    sites,
    is_estimated,
    is_offsite,
    hepspec_per_core,
    score_type as benchmark_type,
    benchmark_source,
    columns('_hours$')
from measured_runs
where is_last and run_number = 1
union all
select
    ad_hash,
    max(run_number) as runs,
    any_value(host) filter (is_last) as last_host,
    any_value(cores) filter (is_last) as cores,
    any_value(gpus) filter (is_last) as gpus,
    any_value(site) filter (is_last) as site,
    any_value(sites) filter (is_last) as sites,
    bool_or(is_estimated) as is_estimated,
    bool_or(is_offsite) as is_offsite,
    -- Ordered sums give the same bits on every build.
    coalesce(
        sum(hepspec_hours order by run_number) / nullif(
            sum(core_hours order by run_number) filter (hepspec_per_core is not null), 0
        ),
        any_value(hepspec_per_core) filter (is_last)
    ) as hepspec_per_core,
    arg_max(score_type, run_number) as benchmark_type,
    arg_max(benchmark_source, run_number) as benchmark_source,
    -- An empty run must not turn unknown HEPSPEC-hours into 0.
    sum(columns('_hours$') order by run_number) filter (run_seconds > 0)
from measured_runs
where not (is_last and run_number = 1)
group by ad_hash
