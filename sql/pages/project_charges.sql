-- One row per month, resource and rate of the project, as the books stand today.
select
    month,
    state_text(is_closed, is_adjusted, is_incomplete) as state,
    resource,
    sum(quantity) as quantity,
    rate,
    sum(amount) as charge
from charges
left join month_states using (month)
semi join choice
    on lower(charges.project) = lower(choice.project)
    and month between strftime(first_day, '%Y-%m') and strftime(last_day, '%Y-%m')
group by all
order by month desc, resource, rate
