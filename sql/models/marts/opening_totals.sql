-- One row per month, VO and CE with imported totals. A later import replaces what it repeats.
-- unique: month, vo, ce
-- only if: summary_files
-- changes with: summary
with latest as (
    select summary_records.*, loads.number
    from summary_records
    join loads using (load_id)
    -- Files of two layouts describe the same work, so the later one stands alone.
    qualify
        input = arg_max(input, number) over (partition by month, vo, ce)
        and number = max(number) over (partition by month, vo, ce, input, record_key)
)

select
    month,
    vo,
    ce,
    sum(jobs)::bigint as jobs,
    exact_sum(columns('_hours$'))::double,
    arg_max(origin, number) as origin,
    arg_max(load_id, number) as load_id
from latest
group by month, vo, ce
having sum(jobs) > 0 or sum(core_hours) > 0
order by month, vo, ce
