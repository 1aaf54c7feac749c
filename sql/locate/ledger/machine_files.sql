-- One row per file of machine ads.
select path, kind, is_changed, is_voided
from files
where kind = 'machine'
