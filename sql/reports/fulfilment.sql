-- One row per VO with a pledge in the listed months, then their total with no VO.
with by_vo as (
    select
        min(vo) as vo,
        sum(pledged_hepspec_hours) as pledged,
        sum(hepspec_hours) as delivered,
        sum(unscaled_core_hours) as unscaled
    from pledge_months
    semi join listed_months using (month)
    where is_covered(pledge_months.vo, pledge_months.vo)
    group by lower(pledge_months.vo)
)

select
    vo,
    sum(pledged) as pledged_hepspec_hours,
    sum(delivered) as delivered_hepspec_hours,
    sum(delivered - pledged) as beyond_pledge_hepspec_hours,
    sum(unscaled) as unscaled_core_hours,
    sum(delivered)::double / sum(pledged)::double as fulfilment
from by_vo
group by rollup (vo)
having sum(pledged) > 0
order by grouping(vo), pledged_hepspec_hours desc, vo
