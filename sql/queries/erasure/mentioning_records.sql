-- One row per other record that names the person, or one of their jobs. A pattern's match is not certain.
-- materialized: table
with found as (
    select filename, ad_hash, false as is_certain, null::integer[] as lines from matching_ads
    union all
    select filename, ad_hash, true, null from certain_mentions
    union all
    select filename, ad_hash, true, null
    from other_records
    semi join forgotten_job_ids using (global_job_id)
    union all
    select job_records.filename, ad_hash, true, lines
    from job_records
    join earlier_erasures using (ad_hash)
    where not (select searches_ads from mention)
)

select filename, ad_hash, bool_or(is_certain) as is_certain, any_value(lines) as lines
from found
anti join erased_records using (filename, ad_hash)
group by filename, ad_hash
