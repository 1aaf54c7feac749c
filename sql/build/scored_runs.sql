-- One row per run, with where it ran, its score, and its hours.
create or replace table host_days as select distinct host, end_day from runs where host is not null;
create or replace table hosts as select distinct host from host_days;

create or replace table scored_runs as
with table_scores as (
    select host, end_day, score_per_core as score, benchmark_type, pattern
    from host_days
    join table_matches('hosts', 'host_table') using (host)
    where end_day between valid_from and valid_to
    qualify row_number() over (partition by host, end_day order by rank, len(pattern) desc, pattern) = 1
),

glidein_sites as (
    select
        attributes_id,
        arg_min(value, name) filter (not regexp_matches(name, '[1-9]$')) as last_site,
        list(value order by name) filter (name like 'machineattrglidein_resourcename_') as sites
    from attribute_values
    where regexp_full_match(
        name,
        'machineattrglidein_(resourcename\d|site0)|match_(exp_job_|exp_)?glidein_(resourcename|site)'
    ) and not starts_with(value, '$$')
    group by attributes_id
),

placed as (
    select
        runs.* exclude (attributes, attributes_id, end_day),
        coalesce(glidein_sites.last_site, runs.pool) as site,
        glidein_sites.sites,
        case
            when site is not null then not list_contains(settings.local_sites, lower(site))
            else contains(coalesce(runs.slot, ''), 'glidein_')
                and regexp_matches(runs.slot, '(^|@)glidein_[^@]*@')
        end as is_offsite,
        case
            when from_table.score is not null then 'table'
            when from_job.score is not null then 'job_ad'
            when from_machine.score is not null then 'machine_ad'
            when settings.default_score is not null and not is_offsite then 'default'
        end as benchmark_source,
        case benchmark_source
            when 'table' then from_table.score
            when 'job_ad' then from_job.score
            when 'machine_ad' then from_machine.score
            when 'default' then settings.default_score
        end as hepspec_per_core,
        case benchmark_source
            when 'table' then from_table.benchmark_type
            when 'job_ad' then from_job.benchmark_type
            when 'machine_ad' then from_machine.benchmark_type
            when 'default' then settings.default_type
        end as score_type,
        case benchmark_source
            when 'table' then from_table.pattern
            when 'job_ad' then from_job.origin
            when 'machine_ad' then from_machine.origin
        end as benchmark_origin
    from runs
    cross join settings
    left join glidein_sites on glidein_sites.attributes_id = runs.attributes_id
    left join table_scores as from_table
        on from_table.host = runs.host and from_table.end_day = runs.end_day
    left join ad_scores as from_job on from_job.attributes_id = runs.attributes_id
    left join machine_scores('machine_spans') as from_machine
        on from_machine.host = runs.host
        and runs.end_date >= from_machine.from_date
        and runs.end_date < from_machine.until_date
)

select
    *,
    node_cores::bigint * nodes as cores,
    node_gpus::bigint * nodes as gpus,
    run_seconds * cores / 3600 as core_hours,
    useful_seconds * cores / 3600 as useful_core_hours,
    run_seconds * gpus / 3600 as gpu_hours,
    case when run_seconds = 0 then 0 else run_seconds * cores * hepspec_per_core / 3600 end
        as hepspec_hours,
    case when hepspec_per_core is null then core_hours else 0 end as unscaled_core_hours
from placed;

drop table runs;

-- One row per job with more than one run. Ordered sums give the same bits on every build.
create or replace table run_totals as
select
    ad_hash,
    sum(core_hours order by run_number) as core_hours,
    sum(useful_core_hours order by run_number) as useful_core_hours,
    sum(gpu_hours order by run_number) as gpu_hours,
    sum(unscaled_core_hours order by run_number) as unscaled_core_hours,
    sum(hepspec_hours order by run_number) filter (run_seconds > 0) as hepspec_hours,
    sum(hepspec_hours order by run_number) / nullif(
        sum(core_hours order by run_number) filter (hepspec_per_core is not null), 0
    ) as hepspec_per_core,
    arg_max(benchmark_source, run_number) as benchmark_source,
    arg_max(score_type, run_number) as score_type,
    bool_or(is_offsite) as is_offsite
from scored_runs
semi join epoch_shares using (ad_hash)
group by ad_hash;
