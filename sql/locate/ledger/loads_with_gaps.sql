-- One row per load that reported a gap.
select load_id from load_index where len(gaps) > 0
