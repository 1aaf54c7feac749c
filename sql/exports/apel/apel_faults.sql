-- One row per reason why records of the section are left out.
select fault, count(*) as records, sum(hepspec_hours) as hepspec_hours, min(key, 5) as keys
from apel_records
where fault is not null
group by fault
