-- One row per job of the period, with the person whom advice on it goes to.
select * replace (shown_user(is_from_portal, accounting_user, owner) as owner)
from stored.jobs
where is_period_month(month)
