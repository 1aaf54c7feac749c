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
        copied_value(name, cores, 'TotalCpus') as total_cores,
        copied_value(name, cores, 'DetectedCpus') as detected_cores,
        copied_value(name, cores, 'MJF_JOB_ALLOCATED_CPU') as allocated_cores,
        copied_value(name, cores, 'MJF_MACHINE_TOTAL_CPU') as featured_cores
    from (select *, positive_count(try_cast(value as double)) as cores from attribute_values)
    group by attributes_id
),

sizes as (
    select
        attributes_id,
        attributes,
        slot_cores,
        -- Inside a pilot, TotalCpus is the pilot's share of the machine.
        is_pilot or allocated_cores is not null or glidein_sites.last_site is not null as is_in_pilot,
        coalesce(allocated_cores, case when is_in_pilot then total_cores end, slot_cores) as pilot_cores,
        coalesce(featured_cores, if(is_in_pilot, detected_cores, total_cores)) as hardware_cores,
        total_cores as machine_cores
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
