-- One row per doubtful job with epochs whose $$() attributes can hold a score, a site or hardware.
-- materialized: table
-- unique: ad_hash
with names as (
    select ad_hash, unnest(regexp_extract_all(machine_attributes, '(?m)^MATCH_EXP_(\w+) = ', 1)) as name
    from final_ads
    where has_epochs and not is_unanimous
)

select ad_hash, list(name order by name) as names
from names
where 'match_exp_' || lower(name) in (select copied.name from copied_attributes as copied)
group by ad_hash
