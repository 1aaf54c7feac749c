-- One row per key of the section that the server holds.
-- materialized: table
select *
from (
    select *
    from month_key_changes
    where section = (select apel_section.section from apel_section)
    qualify row_number() over (partition by lower(key) order by publication desc) = 1
)
where not is_withdrawn
