-- One row per party, largest first.
select
    party,
    sum(amount) / nullif(sum(sum(amount)) over (), 0) as share,
    sum(jobs)::bigint as jobs,
    sum(columns('_hours$'))
from chosen_usage
group by party
order by share desc, party
