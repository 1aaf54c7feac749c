-- One row per month and project with charges.
select month, project, sum(amount) as amount
from charges
group by all
