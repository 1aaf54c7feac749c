-- One row per break in continuity that a load recorded.
create or replace table raw_gaps as
select load_id || ':' || gap.input as gap_id, load_id, stream, number, source, finished_date, gap.*
from (select * exclude (gaps), unnest(gaps) as gap from loads where not is_voided);
