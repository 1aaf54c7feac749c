-- Rules that both a load and the build need. A "date" is a number of Unix seconds.

-- HTCondor writes 0 and -1 for "never". Nothing real lies beyond the year 2100.
create macro valid_date(seconds) as
    case when seconds >= 1 and seconds < 4102444800 then floor(seconds)::bigint end;

-- When a job's id was made, which is the same in every copy of the job.
create macro id_date(global_job_id) as
    case
        when regexp_matches(global_job_id, '#\d+\.\d+#\d+$')
            then try_cast(split_part(global_job_id, '#', -1) as bigint)
    end;

create macro born_date(global_job_id, q_date) as
    coalesce(valid_date(id_date(global_job_id)), valid_date(q_date), 0);

create macro utc_time(seconds) as make_timestamp((seconds * 1000000)::bigint);

create macro utc_day(seconds) as date '1970-01-01' + (seconds // 86400)::integer;
