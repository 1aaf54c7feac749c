-- One row per kept sighting of a job whose final ad is not stored.
-- materialized: table
with sighted_ads as (
    select *, null::text as moved_by from listed_ads
    union all by name
    select * from new_departures
),

sightings as (
    select
        load_id,
        moved_by,
        ad_hash,
        global_job_id,
        born_date,
        record_date,
        cluster_id,
        proc_id,
        owner,
        q_date,
        job_status
    from sighted_ads
    union all by name
    select * from built_open_sightings where moved_by is not null
),

finals as (
    select
        finished_ads.*, loads.source, loads.source_kind = 'ce' as is_ce, loads.command = 'import' as is_import
    from finished_ads
    join loads using (load_id)
),

-- A CE job and a batch job can share an id.
unmatched as materialized (
    select sightings.*, readings.source
    from sightings
    join queue_readings as readings using (load_id)
    anti join finals
        on finals.global_job_id = sightings.global_job_id
        and finals.born_date = sightings.born_date
        and (finals.is_ce = readings.is_ce or finals.is_import)
)

-- An owner can change a job's id after it was last seen.
select unmatched.* exclude (source)
from unmatched
anti join finals
    on finals.source = unmatched.source
    and finals.cluster_id = unmatched.cluster_id
    and finals.proc_id = unmatched.proc_id
    and finals.owner = unmatched.owner
    and finals.q_date = unmatched.q_date
    and utc_day(finals.record_date) - utc_day(unmatched.record_date) between 0 and renamed_job_days()
