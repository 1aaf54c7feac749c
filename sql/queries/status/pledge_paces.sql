-- One row per pledge that is in force, with the work of the last whole days. Under a week says too little.
select
    min(vo) as vo,
    count(*) as days,
    sum(pledged_hepspec_hours) as pledged_hepspec_hours,
    coalesce(sum(delivered_hepspec_hours), 0)::double as done_hepspec_hours
from pledge_days
group by lower(vo)
having count(*) >= 7 and max(day) = book_today() - 1
order by vo
