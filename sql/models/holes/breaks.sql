-- One row per time that an input missed jobs: a gap, or files that something else deleted.
select stream, number, input from gap_reports semi join raw_gaps using (gap_id)
union all
select stream, number, unnest(thinned_inputs) as input from loads
