-- One row per kind of record that is to be erased.
select kind_of_file(filename) as kind, count(*) as records
from erased_records
group by kind
order by records desc, kind
