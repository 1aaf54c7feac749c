-- warning: A column under [columns] cannot hold some jobs' values, and is NULL for them.
-- next step: Change its type, or see the view unfit_values.
-- only if: unfit_totals
select column_name, column_type, sum(jobs)::bigint as jobs, min(example) as example
from unfit_totals
group by column_name, column_type
order by column_name
