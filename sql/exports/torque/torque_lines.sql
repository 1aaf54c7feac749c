-- One row per line of the day's accounting log, in order.
with day_jobs as (
    select
        *,
        strftime(ended_at, '%m/%d/%Y %H:%M:%S') as stamp,
        coalesce(torque_text(schedd), 'unknown') as server,
        coalesce(torque_text(owner), 'unknown') as user_name,
        -- Torque's form for a member of an array, which is what a process of a cluster is.
        printf('%d[%d].%s', greatest(cluster_id, 0), greatest(proc_id, 0), server) as torque_id,
        round(wall_seconds)::bigint as whole_wall_seconds,
        unix_seconds(ended_at) as end_unix,
        -- Open XDMoD bills end - start, so time back in the queue must not lie between them.
        end_unix - whole_wall_seconds as start_unix,
        coalesce(unix_seconds(queued_at), start_unix) as queued_unix
    from jobs
    where is_in_period(ended_at)
),

lines as (
    select
        ended_at,
        global_job_id,
        'D' as record_type,
        -- HTCondor's history does not say in any fixed form who removed a job.
        concat(stamp, ';D;', torque_id, ';requestor=unknown@', server) as line
    from day_jobs
    where status = 'removed'
    union all
    select
        ended_at,
        global_job_id,
        'E',
        concat_ws(
            ' ',
            concat(stamp, ';E;', torque_id, ';user=', user_name),
            'group=' || coalesce(
                torque_text(vo), torque_text(project), torque_text(accounting_group), user_name
            ),
            'account=' || coalesce(torque_text(project), torque_text(accounting_group)),
            'jobname=' || torque_text(global_job_id),
            'queue=' || coalesce(torque_text(route_name), torque_text(universe), 'unknown'),
            'ctime=' || queued_unix,
            'qtime=' || queued_unix,
            'etime=' || queued_unix,
            'start=' || start_unix,
            'owner=' || shortened(user_name || '@' || server, 255),
            concat(
                'exec_host=', coalesce(torque_text(host), 'unknown'), '/0',
                case when cores > 1 then '-' || (cores - 1) end
            ),
            'Resource_List.ncpus=' || cores,
            'Resource_List.nodect=' || nodes,
            concat(
                'Resource_List.nodes=', nodes, ':ppn=', cores // nodes,
                ':gpus=' || nullif(gpus // nodes, 0)
            ),
            'Resource_List.mem=' || ceil(request_memory_mib)::hugeint * nodes || 'mb',
            'end=' || end_unix,
            -- Torque adds 256 to a signal, and ends a deleted job with SIGTERM.
            'Exit_status=' || coalesce(
                exit_code, 256 + exit_signal::bigint, case when outcome = 'removed' then 256 + 15 end
            ),
            -- APEL's parser needs all four, so what is unknown is 0.
            'resources_used.cput=' || torque_duration(round(coalesce(cpu_seconds, 0))::bigint),
            'resources_used.mem=' || round(coalesce(used_memory_mib, 0) * 1024)::bigint || 'kb',
            'resources_used.vmem=0kb',
            'resources_used.walltime=' || torque_duration(whole_wall_seconds)
        )
    from day_jobs
    where runs > 0 and (not is_offsite or (select include_offsite from torque_settings))
)

select record_type, line from lines order by ended_at, global_job_id, record_type, line
