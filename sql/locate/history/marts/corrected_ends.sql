-- One row per stored copy whose end is corrected, which can move it to another day.
-- materialized: table
-- unique: load_id, ad_hash
-- changes with: job
select * from misdated_copies
union
select * from built_corrected_ends
order by load_id, ad_hash
