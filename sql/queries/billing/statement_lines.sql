-- One row per line of the period's statements: a charge, usage that has none, or a correction.
with charged as (
    select * from frozen_charge_lines
    union all by name
    select * from charge_lines anti join stored.billed_months using (month)
),

lines as (
    select *, case when amount is null then 'unpriced' else 'charge' end as section
    from charged
    where is_period_month(month)
    union all by name
    select *, 'correction' as section from correction_lines where is_period_month(reported_in)
)

select
    project,
    section as kind,
    month,
    owner,
    resource,
    name,
    in_hours(unit_seconds) as quantity,
    in_hours(core_seconds) as core_hours,
    rate,
    amount,
    cause,
    is_refused is true as is_refused,
    is_estimated is true as is_estimated,
    is_disputed is true as is_disputed
from lines
order by
    project, section, month, lines.kind != 'usage', lines.kind, owner, resource, amount < 0 desc, rate, name,
    cause, reported_in
