-- One row per key that a publication added, changed or withdrew.
select published_keys.* exclude (filename), publication, month, written_at, is_complete
from stored.published_keys
join stored.publications on publications.keys_file = parse_filename(published_keys.filename)
-- An export that died may have handed over any part of its messages, so trust only that
-- its keys may be on the server, and not that its withdrawals arrived.
where is_complete or not is_withdrawn
