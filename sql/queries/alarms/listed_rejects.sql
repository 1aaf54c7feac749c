-- One row per listed load and reason for which it rejected records that still matter.
select load_id, reason, count(*) as records, min(place) as place
from rejects
semi join listed_loads using (load_id)
where is_open or input = 'hook_dir'
group by load_id, reason
order by load_id, records desc, reason
