-- One row per month of the period.
-- materialized: table
select strftime(unnest(generate_series(first_day, last_day, interval 1 month)), '%Y-%m') as period_month
from period
