-- One row per live file of imported monthly totals.
-- opens: summary as summary_records
select path, kind, columns_digest
from files
where kind = 'summary' and not is_voided
