-- One row per job that is to be erased, or that must stay although it has old records.
-- materialized: table
with verdicts as (
    select
        *,
        (global_job_id, owner) in (select (global_job_id, owner) from named_records)
        -- The books show the pseudonym of an erased ad that is loaded again.
        or ad_hash in (select named_records.ad_hash from named_records) is true
        or ce_job_id in (select person_links.ce_job_id from person_links) is true as is_forgotten
    from erasable_jobs
),

relevant as materialized (
    select *, is_forgotten is true or has_expired(ended_at) as is_chosen
    from verdicts
    where
        is_forgotten
        or has_expired(least(queued_at, ended_at))
        and global_job_id in (select global_job_id from record_names where not is_settled(is_erased, owner))
        or (has_expired(least(queued_at, ended_at) - interval 31 day) and not has_expired(ended_at))
),

-- A copy that is read again takes what was fixed at first, and not what today's rules would give.
first_fixed as (
    select global_job_id, ended_at, any_value(built_jobs) as job
    from built_jobs
    semi join relevant using (global_job_id)
    where is_erased
    group by global_job_id, ended_at
),

-- The books lack a job that was erased while it ran, or whose first copy has been voided.
noted as (
    select
        global_job_id,
        arg_max(fqan, filename) as fqan,
        arg_max(project, filename) as project,
        arg_max(fixed_conditions, filename) as conditions,
        bool_or(has_ended) as has_ended
    from earlier_erasures
    semi join relevant using (global_job_id)
    group by global_job_id
),

outcomes as (
    select ad_hash, string_agg(digest || ':' || digits, ' ' order by position) as text
    from (
        select
            ad_hash,
            position,
            digest,
            string_agg(contains(' ' || met, ' ' || position || ' ')::integer, '' order by run_number)
                as digits
        from judged_runs
        semi join relevant using (ad_hash)
        cross join conditions
        group by ad_hash, position, digest
    )
    group by ad_hash
)

select
    global_job_id,
    ad_hash,
    owner,
    ended_at,
    is_chosen,
    is_forgotten is true as is_forgotten,
    has_expired(ended_at) as is_expired,
    ce_job_id,
    to_json(case
        when job is null and noted.has_ended
            then struct_update(identity, fqan := noted.fqan, project := noted.project)
        -- What a queue showed is provisional, and only stands in for what the rules no longer give.
        when job is null then struct_update(
            identity,
            fqan := coalesce(identity.fqan, noted.fqan),
            project := coalesce(identity.project, noted.project)
        )
        else struct_update(
            identity, fqan := job.fqan, project := job.project,
            accounting_group := job.accounting_group, user_dn := job.user_dn,
            is_from_portal := job.is_from_portal is not false
        )
    end)::text as fixed_identity,
    coalesce(job.fixed_conditions, noted.conditions, outcomes.text) as fixed_conditions
from relevant
left join first_fixed using (global_job_id, ended_at)
left join noted using (global_job_id)
left join outcomes using (ad_hash)
