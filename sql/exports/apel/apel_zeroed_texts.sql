-- One row per published key that no record replaces, as the record that withdraws it.
-- Earlier withdrawals are repeated, since a message that was lost would leave work counted twice.
with withdrawals as (
    select key, zeroed_text
    from apel_changes
    where change = 'old' and (select zeroes_old_keys from apel_section)
    union all
    select key, zeroed_text
    from latest_keys
    where
        is_withdrawn and publication > (select repeats_zeros_after from apel_section)
        and lower(key) not in (select lower(apel_changes.key) from apel_changes)
)

select zeroed_text
from withdrawals
where zeroed_text is not null
order by key
