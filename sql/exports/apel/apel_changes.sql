-- One row per key of a section that is about to be published, or that the server holds.
-- materialized: table
with latest as (
    select *
    from month_key_changes
    where section = (select apel_section.section from apel_section)
    qualify row_number() over (partition by lower(key) order by publication desc) = 1
),

held as (select * from latest where not is_withdrawn),

fresh as (
    select * exclude (text), (md5_number_lower(text) >> 32)::uinteger as digest
    from apel_records
    where fault is null
)

select
    (select section from apel_section) as section,
    case
        when fresh.key is null then 'old'
        when held.key is null then 'new'
        when fresh.digest = held.digest and held.is_complete then 'unchanged'
        else 'changed'
    end as change,
    coalesce(fresh.key, held.key) as key,
    coalesce(fresh.zeroed_text, held.zeroed_text) as zeroed_text,
    fresh.digest,
    fresh.submit_host,
    fresh.vo,
    fresh.jobs,
    fresh.hepspec_hours,
    held.digest as held_digest,
    held.submit_host as held_submit_host,
    held.vo as held_vo,
    held.jobs as held_jobs,
    held.hepspec_hours as held_hepspec_hours
from fresh
full join held on lower(fresh.key) = lower(held.key)
