-- One row per month, resource and rate of the chosen project or user, as the books stand today.
-- Of a month that is chosen only in part, it has the usage of those days.
with lines as (
    select month, project, owner, name, resource, quantity, rate, amount, false as is_part
    from charges
    semi join choice on month between first_whole_month and last_whole_month
    union all
    select month_of(end_day), project, owner, name, resource, in_hours(sum(charged_seconds)), rate,
        price(sum(charged_seconds), rate), true
    from priced_days
    semi join choice
        on end_day between first_day and last_day
        and month_of(end_day) not between first_whole_month and last_whole_month
    where rate is not null and charged_seconds > 0
    group by month_of(end_day), project, owner, name, resource, rate
)

select
    month,
    case
        when is_part then 'chosen days only'
        else state_text(is_closed, is_adjusted, is_incomplete)
    end as state,
    case when choice.project is null then lines.project end as charged_to,
    name as item,
    resource,
    sum(quantity) as quantity,
    rate,
    sum(amount) as charge
from lines
left join month_states using (month)
join choice
    on coalesce(lines.project = choice.project, choice.project is null)
    and coalesce(lines.owner = choice.owner, choice.owner is null)
group by all
order by month desc, charged_to, resource, rate, charge desc, item
