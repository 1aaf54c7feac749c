-- One row: whether any source is read by runs, and when jobs were last imported.
select
    coalesce(bool_or(command = 'run'), false) as is_fed_by_runs,
    max(started_at) filter (command = 'import' and source_kind not in ('machines', 'summaries'))
        as imported_at
from loads
where not is_voided
