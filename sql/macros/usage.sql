create macro valid_seconds(seconds) as
    case when seconds between 0 and ten_years_seconds() then seconds end;
create macro valid_amount(amount) as case when amount between 0 and 1e15 then amount end;
create macro valid_count(n) as case when n between 0 and highest_count() then ceil(n)::integer end;
create macro valid_mib(mib) as case when mib between 0 and most_memory_mib() then mib end;
create macro positive_count(n) as nullif(valid_count(n), 0);

create macro sum_of_known(one, other) as coalesce(one + other, one, other);

create macro listed_count(text) as len(regexp_extract_all(text, '[^,\s]+'))::integer;

create macro cores_per_node(provisioned, in_slot, matched, requested, original) as coalesce(
    positive_count(provisioned), positive_count(in_slot), positive_count(matched),
    positive_count(requested), positive_count(original)
);

create macro gpus_per_node(provisioned, assigned, requested) as coalesce(
    valid_count(provisioned),
    listed_count(assigned),
    valid_count(requested),
    0
);

-- A parallel job has one record for all its nodes.
create macro node_count(job_universe, all_remote_hosts, max_hosts) as
    case
        when job_universe = 11 then coalesce(
            positive_count(listed_count(all_remote_hosts)),
            positive_count(max_hosts),
            1
        )
        else 1
    end;

create macro universe_name(job_universe) as
    case job_universe
        when 1 then 'standard' when 5 then 'vanilla' when 7 then 'scheduler' when 9 then 'grid'
        when 10 then 'java' when 11 then 'parallel' when 12 then 'local' when 13 then 'vm'
        else try_cast(job_universe as integer)::text
    end;

create macro size_class(cores, gpus) as
    case when gpus > 0 then 'GPU' when cores > 1 then 'multi-core' else 'single-core' end;

-- Whether work was useful or wasted is unknown until its job has ended.
create macro until_the_outcome(measure, hours) as
    case when measure not in ('useful_core_hours', 'wasted_core_hours') then hours end;

create macro waste_cause(outcome, holds) as
    case
        when outcome != 'succeeded' then outcome
        when holds > 0 then 'held and restarted'
        else 'evicted and restarted'
    end;

-- Before NumHoldsByReason existed, only the last hold's code was kept.
create macro hold_reasons(holds_by_reason, hold_code, holds) as coalesce(
    map_entries(holds_by_reason),
    [{key: coalesce('Code' || hold_code, 'Unknown'), value: greatest(holds, 1)}]
);
