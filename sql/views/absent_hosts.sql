-- One row per host and span of time in which readings of the farm should have found it, and did not.
with listed as (
    select
        host,
        cores,
        coalesce(gpus, 0) as gpus,
        unix_seconds(first_day::timestamp) as from_date,
        unix_seconds(last_day::timestamp) + 86399 as until_date
    from capacity
    where capacity_source = 'table'
),

presences as (
    select
        * replace (case when host in (select host from listed) or short_name(host) not in (
            select host from listed
        ) then host else short_name(host) end as host)
    from stored.host_presences
),

-- From the end of one presence to the start of the next.
intervals as (
    select
        host,
        is_pilot,
        cores,
        gpus,
        last_date + 1 as from_date,
        coalesce(lead(first_date) over (partition by host order by first_date) - 1, year_2100_unix())
            as until_date
    from presences
    union all
    select host, false, null, null, 0, coalesce(min(first_date) - 1, year_2100_unix())
    from (select distinct host from listed)
    left join presences using (host)
    group by host
),

-- The host table says how long its hosts are installed. Any other is retired after some days away.
absences as (
    select
        host,
        listed.cores,
        listed.gpus,
        greatest(intervals.from_date, listed.from_date) as from_date,
        least(intervals.until_date, listed.until_date) as until_date
    from intervals
    join listed using (host)
    union all
    select host, cores, gpus, from_date, least(until_date, from_date + host_absence_seconds())
    from intervals
    anti join listed using (host)
    where not is_pilot
)

select
    host,
    utc_time(min(seen_date)) as first_missed_at,
    utc_time(max(seen_date)) as last_missed_at,
    cores,
    gpus
from absences
join stored.farm_totals on seen_date between from_date and until_date
group by host, from_date, cores, gpus
order by first_missed_at, host
