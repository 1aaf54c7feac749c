-- One row per set of machine attributes that holds a score: the first that score_attributes names,
-- and the list of all in that order.
-- materialized: table
-- unique: attributes_id
with spellings as (
    select
        *,
        unnest(copied_spellings(attribute)) as name,
        unnest([1, 2, 3, 4, 5]) as spelling
    from score_attributes
),

counts as (
    select
        attributes_id,
        map_from_entries(list({k: name[12:-2], v: cores})) as cores_in
    from (
        select attributes_id, name, max(positive_count(try_cast(value as double))) as cores
        from attribute_values
        where regexp_full_match(name, 'machineattr\w*cpus?0')
        group by attributes_id, name
    )
    group by attributes_id
),

sizes as (
    select
        attributes_id,
        attributes,
        slot_cores,
        -- Inside a pilot, TotalCpus is the pilot's share of the machine.
        is_pilot or cores_in['mjf_job_allocated_cpu'] is not null
        or glidein_sites.last_site is not null as is_in_pilot,
        coalesce(
            cores_in['mjf_job_allocated_cpu'],
            case when is_in_pilot then cores_in['totalcpus'] end,
            slot_cores
        ) as pilot_cores,
        coalesce(
            cores_in['mjf_machine_total_cpu'],
            case when is_in_pilot then cores_in['detectedcpus'] else cores_in['totalcpus'] end
        ) as hardware_cores,
        cores_in['totalcpus'] as machine_cores
    from attribute_sets
    left join counts using (attributes_id)
    left join glidein_sites using (attributes_id)
),

candidates as (
    select
        attributes_id,
        spellings.priority,
        spellings.spelling,
        spellings.benchmark_type,
        spellings.measure not in ('per_slot', 'per_pilot') as is_of_host,
        concat_ws('.', spellings.attribute, spellings.nested_key) as origin,
        try_cast(
            case
                when nested_key is not null then regexp_extract(
                    flat_ad(found.value, sizes.attributes),
                    '(?i).*[\[;]\s*' || nested_key || '\s*=\s*"?([^;\]"\s]+)',
                    1
                )
                when is_number_literal(found.source) or is_string_literal(found.source) then found.value
                else evaluated_text(sizes.attributes || 'Score = ' || found.name, 'Score')
            end as double
        ) * case when measure = 'ratio' then settings.reference_score else 1 end
        / case measure
            when 'si2k' then si2k_per_hepspec()
            when 'per_slot' then sizes.slot_cores
            when 'per_pilot' then sizes.pilot_cores
            when 'per_machine' then sizes.machine_cores
            when 'per_hardware' then sizes.hardware_cores
            else 1
        end as score
    from attribute_values as found
    join spellings using (name)
    join sizes using (attributes_id)
    cross join settings
),

lists as (
    select
        attributes_id,
        list_sort(list({
            priority: priority,
            spelling: spelling,
            score: score,
            benchmark_type: benchmark_type,
            origin: origin,
            is_of_host: is_of_host
        })) as scores
    from candidates
    where score > 0 and score <= highest_score_per_core()
    group by attributes_id
)

select attributes_id, scores, unnest(scores[1])
from lists
