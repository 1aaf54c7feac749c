-- One row per file of the ledger. A changed one is new since the last build, or was voided since.
-- materialized: table
-- unique: path
select
    file_index.*,
    -- A disputed QDate can give way to the time in the id.
    least(first_queued_date, epoch(list_min(born_days))) as first_queued_unix,
    loads.source,
    loads.is_voided,
    loads.source_kind = 'ce' as is_ce,
    file_index.number > coalesce(built_heads.number, 0)
    or load_id in (select newly_voided.load_id from newly_voided) as is_changed
from file_index
join loads using (load_id)
left join built_heads on built_heads.stream = file_index.stream
