-- One row per pledge. The figures are those of the report's table for the year to date.
select vo as pledge, fulfilment, delivered_hepspec_hours, pledged_hepspec_hours, unscaled_core_hours
from pledge_fulfilment
where lower(vo) = (select lower(coalesce(choice.vo, choice.project, pledge_fulfilment.vo)) from choice)
order by pledged_hepspec_hours desc, vo
