-- One row per month, month that reports it, project and account: what closings posted, and what is open.
-- A correction goes to the accounts of the month that it corrects.
with unsplit as (
    select month, month as reported_in, project, amount from stored.closed_charge_lines
    union all
    select month, reported_in, project, amount from stored.booked_corrections
),

booked as materialized (
    select * from stored.booked_accounts
    union all by name
    -- Earlier releases posted everything to the cost centre.
    select month, reported_in, unsplit.project, cost_centre as account, sum(amount) as amount
    from unsplit
    left join cost_centres using (month, project)
    where reported_in not in (select posted.reported_in from stored.booked_accounts as posted)
    group by all
    having sum(unsplit.amount) != 0
),

open_lines as (
    select month, project, account, sum(amount) as amount
    from (
        select month, project, account, amount from account_charges
        union all
        select month, project, account, -amount from booked
    )
    group by month, project, account
)

select month, reported_in, project, account, amount::decimal(18, 2) as amount, true as is_booked from booked
union all
select month, coalesce(next_open_month, month), project, account, amount::decimal(18, 2), false
from open_lines
left join (from stored.closings semi join stored.billed_months using (month)) using (month)
where amount != 0
