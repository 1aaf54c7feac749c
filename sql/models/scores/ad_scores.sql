-- One row per set of machine attributes that holds a score: the first that score_attributes names.
-- materialized: table
-- unique: attributes_id
with spellings as (
    select
        *,
        unnest([
            'machineattr' || lower(attribute) || '0',
            'match_exp_' || lower(attribute),
            'match_exp_machine' || lower(attribute),
            'match_exp_job_' || lower(attribute),
            'match_' || lower(attribute)
        ]) as name,
        unnest([1, 2, 3, 4, 5]) as spelling
    from score_attributes
),

candidates as (
    select
        found.attributes_id,
        spellings.priority,
        spellings.spelling,
        spellings.benchmark_type,
        concat_ws('.', spellings.attribute, spellings.nested_key) as origin,
        try_cast(
            case
                when nested_key is null then found.value
                else regexp_extract(found.value, '(?i)[\[;]\s*' || nested_key || '\s*=\s*"?([^;\]"\s]+)', 1)
            end as double
        ) * case when measure = 'ratio' then settings.reference_score else 1 end
        / case measure
            when 'si2k' then si2k_per_hepspec()
            when 'per_slot' then found.slot_cores
            when 'per_machine' then try_cast(machine.value as double)
            else 1
        end as score
    from attribute_values as found
    join spellings using (name)
    cross join settings
    left join attribute_values as machine
        on machine.attributes_id = found.attributes_id and machine.name = 'machineattrtotalcpus0'
)

select attributes_id, score, benchmark_type, origin
from candidates
where score > 0 and score <= highest_score_per_core()
qualify row_number() over (partition by attributes_id order by priority, spelling) = 1
