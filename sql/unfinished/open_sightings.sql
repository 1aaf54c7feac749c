-- One row per kept sighting of a job whose final ad is not stored. The next build starts from these.
-- only if: queue_readings
-- changes with: job queue departure queue_readings lost_listings
select * from unsettled_sightings
order by moved_by, load_id, ad_hash
