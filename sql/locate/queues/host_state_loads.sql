-- One row per load that stored a reading of the farm.
select load_id from file_index where kind = 'host_state'
