-- One row per day and installed host, with the work that ran on it. A suspended job uses nothing.
with days as (
    select unnest(generate_series(book_day(min(ended_at)), book_day(max(ended_at)), interval 1 day))::date
        as day
    from stored.job_runs
),

used_days as (
    select
        day,
        -- The host table may know a host by its short name.
        case when host in (select host from capacity) then host else short_name(host) end
            as installed_host,
        sum(columns('^(core|gpu|hepspec)_hours$') * (1 - coalesce(suspended_share, 0))),
        sum(run_days.core_hours * suspended_share) as suspended_core_hours
    from run_days
    where not is_offsite
    group by all
)

select days.*, capacity.*, used.* exclude (day, installed_host)
from (select day, hours_of_day(day) as day_length from days) as days
join capacity on days.day between capacity.first_day and capacity.last_day
left join used_days as used on used.day = days.day and used.installed_host = capacity.host
