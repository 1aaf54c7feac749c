-- One row per file with the last sighting of a job whose final ad is not stored.
-- opens: departure as open_departure_ads
select path, kind, columns_digest
from files
where kind = 'departure' and load_id in (select moved_by from unsettled_sightings)
