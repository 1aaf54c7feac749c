-- One row per manual charge, as a row of priced_days on the day given, or else its month's first.
-- A project that no table spells keeps the spelling of its jobs.
select
    month as end_day,
    month as run_day,
    coalesce(booked.project, manual_charges.project) as project,
    reason as name,
    false as is_refused,
    false as is_estimated,
    false as is_disputed,
    []::text[] as allocation_hosts,
    amount as manual_amount
from manual_charges
left join (select lower(project) as key, min(project) as project from job_totals group by key) as booked
    on booked.key = lower(manual_charges.project)
order by all
