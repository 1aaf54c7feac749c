-- One row per load that rejected a record.
select load_id from load_index where rejected > 0
