-- One row with the totals.
select sum(jobs)::bigint as jobs, sum(columns('_hours$'))
from chosen_usage
