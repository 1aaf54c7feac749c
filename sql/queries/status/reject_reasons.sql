-- One row per load and reason for which it rejected records that still matter.
-- The hook's files leave no hole, and can be accepted all the same.
-- only if: stored.rejects
select load_id, input = 'hook_dir' as is_of_hook, reason, count(*) as records, min(place) as place
from rejects
where is_open or (input = 'hook_dir' and note is null)
group by all
order by load_id, records desc, reason
