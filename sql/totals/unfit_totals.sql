-- One row per day and column of the site's own that cannot hold some jobs' values.
select end_day, column_name, column_type, count(*) as jobs, min(value) as example
from stored.unfit_values
group by all
