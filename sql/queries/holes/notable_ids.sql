-- One row per id that `resolve` accepts, whether or not it is a hole.
select load_id as hole_id from rejects where not is_settled
union
select gap_id as hole_id from missing_routed_jobs
