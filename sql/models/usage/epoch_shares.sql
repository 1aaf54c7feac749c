-- One row per job with epochs before its last run. Epochs only share out the final ad's time.
-- materialized: table
-- unique: ad_hash
select
    ad_hash,
    count(*) filter (not is_last) as earlier_runs,
    sum(claimed_seconds) filter (not is_last) as earlier_seconds,
    coalesce(max(claimed_seconds) filter (is_last), any_value(jobs.last_run_seconds)) as last_seconds,
    -- Epochs that claim more than the final ad are scaled down to it.
    least(1, any_value(jobs.wall_seconds) / nullif(earlier_seconds + coalesce(last_seconds, 0), 0))
        as wall_share,
    least(
        1, any_value(jobs.cpu_seconds) / nullif(sum(claimed_cpu_seconds order by start_unix), 0)
    ) as cpu_share
from job_facts as jobs
join job_epochs using (ad_hash)
group by ad_hash
having earlier_runs > 0
