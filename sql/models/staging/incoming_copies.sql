-- One row if any counted copy is of a CE job.
select ad_hash from copy_verdicts where is_counted and is_incoming limit 1
