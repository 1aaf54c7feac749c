-- One row per run, with where it ran and the score of its machine.
-- unique: ad_hash, run_number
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
left join machine_scores as from_machine
    on from_machine.host = runs.host
    and runs.end_unix >= from_machine.from_unix
    and runs.end_unix < from_machine.until_unix
