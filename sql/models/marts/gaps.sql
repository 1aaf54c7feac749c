-- One row per break in continuity that no other input covers.
-- unique: gap_id
select *
from raw_gaps
anti join covered_gaps using (gap_id)
order by gap_id
