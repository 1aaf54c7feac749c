-- One row per closed month, cause and report of its adjustments.
-- materialized: table
select month, cause, reported_in, sum(jobs)::bigint as jobs, sum(columns('^(core|hepspec)_hours$'))
from adjustments
group by all
order by month desc, cause, reported_in
