-- One row per VO with a pledge in the listed months, then their total with no VO.
with by_vo as (
    select
        min(vo) as vo,
        exact_sum(pledged_hepspec_hours) as pledged,
        exact_sum(delivered_hepspec_hours) as delivered,
        exact_sum(unscaled_core_hours) as unscaled
    from pledges
    semi join listed_months using (month)
    where is_covered(pledges.vo, pledges.vo)
    group by lower(pledges.vo)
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
