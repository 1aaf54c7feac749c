-- One row per line of the period's statements: a charge, usage that has none, or a correction.
with charged as (
    select * from stored.closed_charge_lines
    union all by name
    select * from charge_lines anti join stored.billed_months using (month)
),

lines as (
    select *, case when rate is null then 'unpriced' else 'charge' end as kind
    from charged
    where is_period_month(month)
    union all by name
    select *, 'correction' as kind from correction_lines where is_period_month(reported_in)
)

select
    project,
    kind,
    month,
    owner,
    resource,
    in_hours(unit_seconds) as quantity,
    in_hours(core_seconds) as core_hours,
    rate,
    amount,
    cause,
    is_refused is true as is_refused
from lines
order by project, kind, month, owner, resource, amount < 0 desc, rate, cause, reported_in
