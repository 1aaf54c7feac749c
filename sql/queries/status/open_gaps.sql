-- One row per gap that is neither covered nor accepted, oldest first.
-- only if: stored.gaps
select * exclude (note, is_open)
from gaps
where is_open
order by found_at, gap_id
