-- One row per machine attribute that can hold a score, in the order that they are tried.
-- Within a measure, the site's own names come first. A NULL type stands for the site's default.
-- materialized: table
-- unique: priority
with known (position, attribute, nested_key, measure, benchmark_type) as (
    values
    (1, 'ApelSpecs', 'HEPscore23', 'per_core', 'HEPscore23'),
    (2, 'ApelSpecs', 'HEPSCORE', 'per_core', 'HEPscore23'),
    (3, 'ApelSpecs', 'HEPSPEC', 'per_core', 'HEPSPEC'),
    (4, 'ApelSpecs', 'SI2K', 'si2k', 'HEPSPEC'),
    (5, 'HEPscore23', null, 'per_core', 'HEPscore23'),
    (6, 'HEPSCORE', null, 'per_core', 'HEPscore23'),
    (7, 'HS23', null, 'per_core', 'HEPscore23'),
    (8, 'HEPSPEC06', null, 'per_core', 'HEPSPEC'),
    (9, 'HEPSPEC', null, 'per_core', 'HEPSPEC'),
    (10, 'HS06', null, 'per_core', 'HEPSPEC'),
    (11, 'MJF_JOB_HS06_JOB', null, 'per_pilot', 'HEPSPEC'),
    (12, 'MJF_MACHINE_HS06', null, 'per_hardware', 'HEPSPEC'),
    (13, 'ApelScaling', null, 'ratio', null),
    (14, 'RalScaling', null, 'ratio', null),
    (15, 'ACCOUNTING_SCALE_FACTOR', null, 'ratio', null)
),

attributes as (
    select *, true as is_known
    from known
    -- A site may use a well-known name for another measure.
    where
        nested_key is not null
        or lower(attribute) not in (select lower(own.attribute) from site_score_attributes as own)
    union all by name
    select own.*, known.benchmark_type, false as is_known
    from site_score_attributes as own
    left join known
        on known.attribute = own.attribute and known.measure = own.measure and known.nested_key is null
)

select
    attribute,
    nested_key,
    measure,
    coalesce(benchmark_type, settings.default_type) as benchmark_type,
    row_number() over (
        order by
            case
                when nested_key is not null then 0
                else list_position(
                    ['per_core', 'per_slot', 'per_pilot', 'per_machine', 'per_hardware', 'ratio'], measure
                )
            end,
            is_known,
            position
    ) as priority
from attributes
cross join settings
