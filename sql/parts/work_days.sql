-- One row per day on which work ran and party that it is booked to, whether or not its job has ended.
select * exclude (end_day), false as is_provisional from run_day_totals
union all by name
select *, true as is_provisional from stored.unfinished_days
