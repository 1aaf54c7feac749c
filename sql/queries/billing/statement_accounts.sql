-- One row per project, month and account that the period posts to.
select project, month, reported_in, account, sum(amount) as amount
from account_lines
where is_period_month(reported_in)
group by project, month, reported_in, account
order by project, reported_in, month = reported_in desc, month, account
