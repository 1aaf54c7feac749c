-- One row per load with rejected records that are neither settled nor accepted.
-- only if: stored.rejects
select load_id, count(*) as records, mode(reason) as reason
from rejects
where is_open
group by load_id
order by load_id
