-- One row per job of the last listing that this one has too. An owner can edit a job's id or its QDate.
-- materialized: table
select listed.position, earlier.position as earlier_position
from listed_sightings as listed
join earlier_jobs as earlier
    on earlier.global_job_id = listed.job_name and earlier.born_date = listed.born_date
union
select listed.position, earlier.position as earlier_position
from listed_sightings as listed
join earlier_jobs as earlier using (cluster_id, proc_id, owner, q_date)
