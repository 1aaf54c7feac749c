-- One row per source of jobs that was imported.
select source, max(started_at) as imported_at
from loads
where command = 'import' and not is_voided and source_kind != 'machines'
group by source
