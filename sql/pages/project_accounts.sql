-- One row per month that the chosen days touch and account that pays for the project.
select month, account, amount as charge
from account_charges
semi join choice
    on account_charges.project = choice.project and month between month_of(first_day) and month_of(last_day)
qualify count(account) over () > 0
order by month desc, account
