-- One row per job and contradiction in its records, also where HTCondor itself explains it.
-- partition: end_day
-- only if: flagged_job_ids
-- order: ended_at, ad_hash, flag
-- unique: global_job_id, ad_hash, flag
with disputes as materialized (
    select * from ad_disputes
    union all by name
    select * from outside_disputes
),

billed_hours as (
    select ad_hash, sum(core_hours order by run_number) as core_hours
    from measured_runs
    semi join disputes using (ad_hash)
    group by ad_hash
)

select
    jobs.global_job_id,
    utc_time(jobs.end_unix) as ended_at,
    jobs.schedd,
    jobs.owner,
    flag,
    words[1] as attribute,
    words[2] as claim,
    words[3] as evidence,
    words[4] as billed,
    case
        when jobs.is_billable then coalesce(disputes.core_hours_at_stake, billed_hours.core_hours, 0) else 0
    end as core_hours_at_stake,
    ad_hash,
    is_correction is true as is_correction,
    jobs.end_day
from job_facts as jobs
join disputes using (ad_hash)
left join billed_hours using (ad_hash)
