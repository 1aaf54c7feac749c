-- One row if any counted copy is of a CE job.
select ad_hash from counted_copies where is_incoming limit 1
