-- One row per published key that no record replaces, as the record that withdraws it.
select zeroed_text
from apel_changes
where change = 'old' and zeroed_text is not null
order by key
