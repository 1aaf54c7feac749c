-- One row per daily file with runs that may have taken place in the period. The view utilisation
-- counts capacity from the first run that it sees to the last, so one more day stands on each side.
with run_files as (
    select
        table_name,
        day,
        case when day < first_day then -1 when day > counted_until + reach_days() then 1 else 0 end as side
    from stored_days
    cross join period
    cross join report_window
    where table_name = 'job_runs'
)

select table_name, day
from run_files
qualify
    case side
        when -1 then day = max(day) over (partition by side)
        when 1 then day = min(day) over (partition by side)
        else true
    end
