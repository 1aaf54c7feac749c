-- One row per run, with its GPU model and the score of its machine, each from the first source that has one.
-- materialized: table
-- unique: ad_hash, run_number
select
    runs.* exclude (
        end_day, pool, is_pilot, machine, from_job, score_dispute, gpu_ids, advertised_gpu_model,
        assigned_gpu_model, is_gpu_slice, rests_on_final_ad
    ),
    case
        when runs.node_gpus = 0 then null
        -- A slice must never pass for the whole card.
        when is_gpu_slice then coalesce(
            assigned_gpu_model,
            case when contains(advertised_gpu_model, 'MIG') then advertised_gpu_model end,
            concat_ws(' ', coalesce(from_table.gpu_model, advertised_gpu_model), 'MIG')
        )
        else coalesce(from_table.gpu_model, assigned_gpu_model, advertised_gpu_model)
    end as gpu_model,
    case
        when from_table.score is not null then 'table'
        when runs.from_job is not null then 'job_ad'
        when runs.machine.score is not null then 'machine_ad'
        when settings.default_score is not null and not runs.is_offsite then 'default'
    end as benchmark_source,
    case benchmark_source
        when 'table' then from_table.score
        when 'job_ad' then runs.from_job.score
        when 'machine_ad' then runs.machine.score
        when 'default' then settings.default_score
    end as hepspec_per_core,
    case benchmark_source
        when 'table' then from_table.benchmark_type
        when 'job_ad' then runs.from_job.benchmark_type
        when 'machine_ad' then runs.machine.benchmark_type
        when 'default' then settings.default_type
    end as score_type,
    case benchmark_source
        when 'table' then from_table.origin
        when 'job_ad' then runs.from_job.origin
        when 'machine_ad' then runs.machine.origin
    end as benchmark_origin,
    -- The host table overrules both the job and its machine.
    case when from_table.score is null then runs.score_dispute end as score_dispute
from run_evidence as runs
cross join settings
left join table_scores as from_table
    on (from_table.host is not distinct from runs.host)
    and (from_table.cpu_model is not distinct from runs.cpu_model)
    and from_table.end_day = runs.end_day and from_table.is_offsite = runs.is_offsite
