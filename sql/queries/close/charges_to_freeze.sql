-- One row per charge of the month that is being closed, and per cause of usage that has none.
select * from charge_lines
where is_period_month(month)
order by all
