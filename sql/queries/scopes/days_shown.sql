-- One row per daily file of a report: the jobs of the months shown, the runs of the period, and
-- every adjustment.
select table_name, day
from stored_days
cross join period
cross join report_window
where
    table_name = 'adjustments'
    or day between case when table_name = 'jobs' then shown_from else first_day end and counted_until
