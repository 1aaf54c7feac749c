-- A GlobalJobId is SCHEDD#CLUSTER.PROC#TIME. A schedd can be set to leave the time out.
create macro schedd_of(global_job_id) as split_part(global_job_id, '#', 1);

-- When a job's id was made, which is the same in every copy of the job.
create macro id_unix(global_job_id) as
    case
        when regexp_matches(global_job_id, '#\d+\.\d+#\d+$')
            then try_cast(split_part(global_job_id, '#', -1) as bigint)
    end;

create macro born_unix(id_date, q_date) as
    coalesce(valid_unix(id_date), valid_unix(q_date), 0);

create macro job_id(cluster_id, proc_id) as
    try_cast(cluster_id as bigint) || '.' || try_cast(proc_id as bigint);

-- Whether a CE job can be the one that a job queued at routed_unix was routed from.
create macro was_queued_during(ce_queued_unix, ce_end_unix, routed_unix) as
    routed_unix
    between ce_queued_unix - ce_tolerance_seconds() and ce_end_unix + ce_tolerance_seconds();

-- A disputed QDate can give way to the time in the id, so a search for a job's partner allows for both.
create macro earliest_queued_unix(q_date, born_date) as least(valid_unix(q_date), valid_unix(born_date));
create macro latest_queued_unix(q_date, born_date) as greatest(valid_unix(q_date), valid_unix(born_date));

create macro may_be_queued_during(ce_queued_unix, ce_end_unix, q_date, born_date) as
    was_queued_during(ce_queued_unix, ce_end_unix, valid_unix(q_date))
    or was_queued_during(ce_queued_unix, ce_end_unix, born_date);
