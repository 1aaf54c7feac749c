-- warning: A column under [columns] cannot hold some jobs' values, and is NULL for them. Change its type, or see the view unfit_values.
select column_name, column_type, count(*) as jobs, min(value) as example
from unfit_values
group by column_name, column_type
order by column_name
