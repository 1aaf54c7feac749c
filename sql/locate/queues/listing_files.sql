-- One row per queue, with the file of its latest listing. Earlier ones are not kept.
-- materialized: table
-- opens: queue as listed_ads
select path, kind, columns_digest, days
from files
where kind = 'queue'
qualify number = max(number) over (partition by stream) and path not in (select path from lost_listings)
