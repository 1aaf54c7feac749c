-- One row per job with the sought GlobalJobId, or cluster and proc, newest first.
select * from jobs semi join sought_job using (global_job_id)
union all
select * from jobs semi join sought_job using (cluster_id, proc_id)
order by ended_at desc
