-- One row per day of a host that has had several startds, with the most that they offered together.
-- Startds that followed each other offered the same cores.
-- materialized: table
-- unique: host, day
with spans as (
    select
        *,
        case
            when lead(first_date) over in_time - last_date <= host_absence_seconds()
                then lead(first_date) over in_time - 1
            else last_date
        end as until_date
    from startd_spans
    where first_date > 0
    window in_time as (partition by host, startd order by first_date)
    qualify min(startd) over (partition by host) != max(startd) over (partition by host)
),

startd_days as (
    select *, greatest(first_date, unix_seconds(day_start(day))) as moment
    from (
        select
            *,
            unnest(
                generate_series(book_day_of_unix(first_date), book_day_of_unix(until_date), interval 1 day)
            )::date as day
        from spans
    )
),

-- A startd's ads can be minutes older than those of the others in the same reading.
offers as (
    select moments.host, moments.day, moments.moment, max(others.cores) as cores, max(others.gpus) as gpus
    from (select distinct host, day, moment from startd_days) as moments
    join startd_days as others using (host, day)
    where moments.moment between others.first_date and others.until_date + ad_lifetime_seconds()
    group by moments.host, moments.day, moments.moment, others.startd
)

select host, day, max(cores)::integer as cores, max(gpus)::integer as gpus
from (select host, day, sum(cores) as cores, sum(gpus) as gpus from offers group by host, day, moment)
group by host, day
