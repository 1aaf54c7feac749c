-- Two records of one duration agree. The daemons write them moments apart.
create macro agree(seconds, other_seconds) as
    coalesce(abs(seconds - other_seconds) <= timing_tolerance_seconds(), false);

-- Whether an ad is whole, so that the absence of an attribute means something. Exports can be cut down.
create macro is_whole_ad(attribute_count) as attribute_count >= fewest_attributes_of_whole_ad();

-- The JobRouter copies neither of these back to a CE's ad, and a job without a slot has neither.
create macro had_a_slot(last_remote_host, slot_cpus) as
    last_remote_host is not null or slot_cpus is not null;

create macro unix_between(seconds, earliest_unix, latest_unix) as
    case
        when seconds >= earliest_unix - date_tolerance_seconds()
            and seconds <= coalesce(latest_unix + date_tolerance_seconds(), seconds)
            then valid_unix(seconds)
    end;

-- In a later run the queue can still show the size of the run before, so it counts only up to the request.
create macro least_held(provisioned, requested, is_rerun) as
    case
        when not is_rerun or provisioned <= requested then provisioned
        when provisioned > requested then requested
    end;

create macro is_same_score(score, other) as coalesce(abs(score - other) <= 0.001 * other, false);

-- A size of the slot, as the schedd copied it from the machine or $$() asked for it.
create macro copied_number(attributes, name) as try_cast(
    regexp_extract(attributes, '(?im)^(?:MachineAttr' || name || '0|MATCH_' || name || ') = "?([\d.]+)"?$', 1)
    as double
);

-- Lines of a machine's attributes, in the form that the ledger stores them.
create macro attribute_text(lines) as coalesce(
    array_to_string(
        list_transform(
            list_sort(list_transform(lines, lambda line: [lower(line), line])), lambda pair: pair[2]
        ), chr(10)
    )
    || chr(10),
    ''
);
