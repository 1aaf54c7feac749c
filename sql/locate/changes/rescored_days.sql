-- One row per day of a job with a run that a changed score, or a new machine ad, applies to.
-- unique: job_day
with host_days as materialized (
    select
        host,
        cpu_model,
        book_day(ended_at) as run_day,
        end_day as job_day,
        epoch(min(ended_at)) as first_unix,
        epoch(max(ended_at)) as last_unix
    from built_runs
    group by all
),

matches as (
    select hosts.host, changes.valid_from, changes.valid_to
    from (select host, unnest(host_keys(host)) as key from host_days group by host) as hosts
    join changed_host_rows as changes on hosts.key = pattern_key(changes.pattern)
    where match_rank(host, pattern) is not null
)

select job_day
from host_days
join matches using (host)
where run_day between valid_from and valid_to
union
select job_day
from host_days
join changed_host_rows as changes on lower(changes.cpu_model) = lower(host_days.cpu_model)
where run_day between valid_from and valid_to
union
select job_day
from host_days
join changed_score_spans using (host)
where last_unix >= from_unix and first_unix < until_unix
