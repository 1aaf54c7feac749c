-- One row per text of NumHoldsByReason, with the counts that it holds.
-- unique: holds_text
with items as (
    select holds_text, unnest(regexp_extract_all(flat_ad(holds_text, ''), '\w+ = \d{1,6}\b')) as item
    from (select distinct holds_text from final_ads)
),

reasons as (
    select
        holds_text,
        split_part(item, ' ', 1) as reason,
        max(split_part(item, ' ', 3)::integer) as times
    from items
    group by holds_text, reason
)

select
    holds_text,
    map_from_entries(list({k: reason, v: times} order by reason)) as by_reason,
    sum(times)::integer as holds
from reasons
group by holds_text
