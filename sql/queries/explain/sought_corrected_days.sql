-- One row per day to which a copy of the sought job was moved.
select book_day_of_unix(end_unix) as day
from stored.corrected_ends
semi join sought_copies using (ad_hash)
