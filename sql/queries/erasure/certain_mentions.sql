-- One row per machine ad or reject that has expired, or of which another copy was erased.
select other_records.filename, ad_hash
from other_records
left join stored.loads using (load_id)
where
    kind_of_file(other_records.filename) != 'sighting'
    and (
        ad_hash in (select ad_hash from earlier_erasures)
        or has_expired(utc_time(coalesce(nullif(record_date, 0), nullif(born_date, 0), started_date)))
    )
