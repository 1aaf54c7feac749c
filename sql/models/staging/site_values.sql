-- One row per job and column of the site's own. A value that the type cannot hold gives NULL.
-- materialized: table
-- skipped unless: site_columns
-- columns: global_job_id text, end_unix bigint, ad_hash ubigint, position bigint, found text, value text
-- unique: ad_hash, position
with attributes as (
    select
        global_job_id,
        end_unix,
        ad_hash,
        unnest(site_attributes, recursive := true),
        generate_subscripts(site_attributes, 1) as position
    from slice_ads
    anti join (select * from copy_verdicts where is_incoming or not is_counted) using (load_id, ad_hash)
)

select
    global_job_id,
    end_unix,
    ad_hash,
    position,
    -- A list or a nested ad evaluates to no single value.
    coalesce(evaluated, case when is_list_or_ad(written) then written end) as found,
    try_cast(found as double) as number,
    case type
        -- The text of a condition says more than its result.
        when 'text' then case when evaluated not in ('true', 'false') then evaluated else written end
        when 'number' then case when isfinite(number) then number::text end
        when 'integer' then case when number = trunc(number) then try_cast(found as bigint)::text end
        when 'boolean' then try_cast(found as boolean)::text
    end as value
from attributes
join site_columns using (position)
