-- One row per daily file of the listed days, and of the days around them that can hold related jobs.
select table_name, day
from stored_days
where day between
    (select min(day) - reach_days() from listed_days) and (select max(day) + reach_days() from listed_days)
