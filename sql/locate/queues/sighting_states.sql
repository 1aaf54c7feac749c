-- One row per job that no history has given: its last sighting, the first reading that proved it gone,
-- and the read of its history that should then have held it.
-- materialized: table
with last_sightings as (
    select
        sightings.*,
        lower(schedd_of(global_job_id)) as job_schedd,
        stream_name(readings.source, readings.schedd) as source
    from unsettled_sightings as sightings
    join queue_readings as readings using (load_id)
    -- Within a queue the journal gives the order, whatever its clock did.
    qualify row_number() over (
        partition by readings.stream, global_job_id, born_date, cluster_id, proc_id
        order by readings.number desc, ad_hash
    ) = 1
),

latest_sightings as (
    select last_sightings.*
    from last_sightings
    join queue_readings as readings using (load_id)
    qualify row_number() over (
        partition by readings.is_ce, global_job_id, born_date, cluster_id, proc_id
        order by record_date desc, load_id
    ) = 1
),

listings as (
    select
        readings.*,
        job_schedd,
        (
            select count(configured.source) > 0 from configured_sources as configured
            where is_stream_of(readings.source, readings.schedd, configured)
        ) as is_configured
    from (select distinct load_id, job_schedd from latest_sightings)
    join queue_readings as readings using (load_id)
),

-- A file speaks only for the schedds that it lists a job of, since a failed condor_q lists none.
-- A source that was renamed is continued by whichever reads its schedd.
endings as (
    select
        listings.load_id,
        listings.job_schedd,
        min(later.seen_date) as left_date,
        arg_min(later.history_load_id, {date: later.seen_date, number: later.number}) as history_load_id
    from listings
    join queue_readings as later on later.is_ce = listings.is_ce
    where case
        when later.stream = listings.stream
            then later.number > listings.number
                and (later.is_asked or list_contains(later.schedds, listings.job_schedd))
        else not listings.is_configured
            and later.seen_date > listings.seen_date
            and list_contains(later.schedds, listings.job_schedd)
    end
    group by listings.load_id, listings.job_schedd
)

select *
from latest_sightings
left join endings using (load_id, job_schedd)
