-- One row per file of a listed load's jobs, or of the sightings that came later in its stream.
-- materialized: table
-- opens: job as voided_ads, sighting as later_sightings
with listed as (
    select load_id, stream, number from stored.loads semi join listed_loads using (load_id)
)

select files.path, files.kind
from stored.file_index as files
join listed using (stream)
where
    case files.kind
        when 'job' then files.load_id = listed.load_id
        when 'sighting'
            then files.number > listed.number and files.load_id not in (select load_id from stored.voided)
    end
