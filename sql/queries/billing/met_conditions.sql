-- One row per set of outcomes and condition that it meets, or that fails on it. The empty condition is
-- always met. What an erasure fixed of a job, as DIGEST:DIGITS with a digit for each run, comes first.
with sets as materialized (
    select distinct outcomes from resource_usage
),

fixed as (
    select
        outcomes,
        position,
        split_part(item, ':', 2) as digits,
        digits[least(outcomes.run_number, len(digits))] = '1' as is_met
    from (select outcomes, unnest(string_split(outcomes.fixed, ' ')) as item from sets) as items
    join conditions on conditions.digest = split_part(item, ':', 1)
),

judged as (
    select outcomes, abs(signed) as position, signed < 0 as has_failed
    from (select outcomes, try_cast(unnest(string_split(outcomes.met, ' ')) as bigint) as signed from sets)
),

met as (
    select * from judged anti join fixed using (outcomes, position)
    union all
    select outcomes, position, false from fixed where is_met
)

select outcomes, condition_sql, has_failed from met join conditions using (position)
union all
select outcomes, '', false from sets
