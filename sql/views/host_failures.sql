-- One row per month and host, comparing its failed runs with the same owners' runs elsewhere.
with by_owner as (
    select
        month,
        host,
        owner,
        count(*) as runs,
        count(*) filter (outcome in ('failed', 'killed by a signal')) as failures,
        count(*) filter (outcome in ('failed', 'killed by a signal') and wall_seconds < 120) as fast
    from job_runs
    where host is not null
    group by all
),

expectations as (
    select
        *,
        runs / greatest(sum(runs) over same_owner - runs, 1) as weight,
        weight * (sum(failures) over same_owner - failures) as expected,
        weight * (sum(fast) over same_owner - fast) as expected_fast
    from by_owner
    window same_owner as (partition by month, owner)
)

select
    month,
    host,
    sum(runs)::bigint as runs,
    sum(failures)::bigint as failed_runs,
    sum(fast)::bigint as fast_failed_runs,
    sum(expected) as expected_failed_runs,
    -- Four standard deviations above what chance would give, and at least five runs.
    failed_runs >= 5 + sum(expected) + 4 * sqrt(sum(expected))
    or fast_failed_runs >= 5 + sum(expected_fast) + 4 * sqrt(sum(expected_fast)) as is_unusual
from expectations
group by month, host
