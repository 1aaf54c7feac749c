-- One row per gap that may touch the period, with the kind of its source.
select gaps.*, loads.source_kind
from gaps
join loads using (load_id)
cross join period
where until_at >= first_day and coalesce(from_at < last_day + 1, true)
order by gap_id
