-- One row per key of the section that was ever published, as its last publication left it.
-- materialized: table
select *
from month_key_changes
where section = (select apel_section.section from apel_section)
qualify row_number() over (partition by lower(key) order by publication desc) = 1
