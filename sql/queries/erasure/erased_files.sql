-- One row per file that may need rewriting.
select filename from erased_records
union
select filename from mentioning_records
union
select filename
from (
    select distinct filename, origin from job_records
    union all
    select distinct filename, concat_ws(' ', origin, place) from other_records
)
where regexp_matches(origin, (select pattern from mention))
