-- One row per key of a section that is about to be published, or that the server holds.
-- materialized: table
with fresh as (
    select
        apel_records.* exclude (text, key),
        coalesce(erased.held_key, key) as key,
        coalesce(erased.digest, (md5_number_lower(text) >> 32)::uinteger) as digest
    from apel_records
    left join erased_matches as erased using (key)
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
    case when held.key is null then fresh.zeroed_text else held.zeroed_text end as zeroed_text,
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
full join held_keys as held on lower(fresh.key) = lower(held.key)
