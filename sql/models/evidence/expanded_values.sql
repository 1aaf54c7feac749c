-- One row per epoch and $$() attribute, with the value of that run, which stands under the bare name.
-- Only these epochs have their text read.
-- skipped unless: expanded_names
-- columns: epoch_hash ubigint, name text, line text
with epochs as (
    select ads.ad_hash as epoch_hash, chr(10) || ads.ad as ad, names
    from epoch_ads as ads
    join (
        select global_job_id, born_date, names from doubtful_ads join expanded_names using (ad_hash)
    ) using (global_job_id, born_date)
),

found as (
    select
        epoch_hash,
        unnest(names) as name,
        unnest(list_transform(
            names, lambda each: split_part(split_part(ad, chr(10) || each || ' = ', 2), chr(10), 1)
        )) as source
    from epochs
)

select distinct epoch_hash, 'MATCH_EXP_' || name as name, 'MATCH_EXP_' || name || ' = ' || source as line
from found
where source != '' and not contains(source, '$$(')
