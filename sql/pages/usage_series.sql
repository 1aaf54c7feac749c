-- One row per step and party of the top few, and per step for all others.
with steps as materialized (
    select first_day, party, sum(amount) as amount
    from (select day, party, sum(amount) as amount from chosen_usage group by all)
    join chosen_periods on day between first_day and last_day
    group by all
),

ranks as (
    select
        party,
        least(row_number() over (order by sum(amount) desc, party), (select top + 1 from choice)) as rank
    from steps
    group by party
)

select
    first_day,
    rank,
    rank > top as is_other,
    case when rank <= top then steps.party end as party,
    sum(amount)::double as amount
from steps
join ranks on ranks.party is not distinct from steps.party
cross join (select top from choice)
group by all
order by rank, first_day
