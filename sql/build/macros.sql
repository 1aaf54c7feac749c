-- Small rules that several build steps share.

create macro schedd_of(global_job_id) as split_part(global_job_id, '#', 1);

-- slot1_3@host, slot1@glidein_7@host, a bare host, or an address such as <10.0.0.5:9618?...>.
create macro host_of(slot) as nullif(
    case
        when starts_with(slot, '<') then regexp_extract(slot, '^<(\[[^\]]*\]|[^:?>]*)', 1)
        else rtrim(lower(split_part(slot, '@', -1)), '.')
    end,
    ''
);

create macro is_pattern(pattern) as regexp_matches(pattern, '[*?\[]');

-- A name or pattern without a dot is also tried on the host's short name.
create macro host_matches(host, pattern) as
    host glob pattern or (not contains(pattern, '.') and split_part(host, '.', 1) glob pattern);

create macro job_id(cluster_id, proc_id) as
    try_cast(cluster_id as bigint) || '.' || try_cast(proc_id as bigint);

-- Whether a CE job can be the one that a job queued at routed_date was routed from.
create macro life_holds(q_date, end_date, routed_date) as
    routed_date between q_date - 300 and end_date + 300;

-- Values outside these bounds are faults of the record, and count as unknown.
create macro valid_seconds(seconds) as case when seconds between 0 and 315576000 then seconds end;
create macro valid_amount(amount) as case when amount between 0 and 1e15 then amount end;
create macro valid_count(n) as case when n between 0 and 1e6 then ceil(n)::integer end;
create macro positive_count(n) as nullif(valid_count(n), 0);

create macro cores_per_node(provisioned, in_slot, matched, requested, original) as coalesce(
    positive_count(provisioned), positive_count(in_slot), positive_count(matched),
    positive_count(requested), positive_count(original)
);

create macro gpus_per_node(provisioned, assigned, requested) as coalesce(
    valid_count(provisioned),
    case when assigned is not null then len(regexp_extract_all(assigned, '[^,\s]+'))::integer end,
    valid_count(requested),
    0
);

-- A parallel job has one record for all its nodes.
create macro node_count(job_universe, all_remote_hosts, max_hosts) as
    case
        when job_universe = 11 then coalesce(
            positive_count(len(regexp_extract_all(all_remote_hosts, '[^,\s]+'))),
            positive_count(max_hosts),
            1
        )
        else 1
    end;
