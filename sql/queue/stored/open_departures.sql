-- One row per last sighting of a job that a later listing lacked, and whose final ad is not stored.
select * from unsettled_sightings
where moved_by is not null
order by moved_by, load_id, ad_hash
