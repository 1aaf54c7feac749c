-- One row per last sighting of a job that a later listing lacked, and whose final ad is not stored.
-- only if: queue_readings
-- changes with: job queue departure queue_readings lost_listings
select * from unsettled_sightings
where moved_by is not null
order by moved_by, load_id, ad_hash
