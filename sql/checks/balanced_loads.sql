-- error: A load's records do not add up. Restore its record from a backup.
select load_id, records_read, stored, already_known, not_final, rejected
from loads
where records_read != stored + already_known + not_final + rejected
