-- One row per set of machine attributes and attribute in it that has a value.
-- materialized: table
with lines as (
    select attributes_id, unnest(string_split(attributes, chr(10))) as line from attribute_sets
)

select
    attributes_id,
    lower(split_part(line, ' ', 1)) as name,
    line[len(name) + 4:] as source,
    trim(source, '" ') as value
from lines
where lower(value) not in ('', 'undefined', 'error', 'unknown')
