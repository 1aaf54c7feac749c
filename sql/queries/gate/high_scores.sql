-- One row per host and score over the limit, with the months that hold it.
select coalesce(host, 'an unknown host') as host, highest_score as score, list(distinct month) as months
from host_totals
where highest_score > credible_score_per_core()
group by host, highest_score
order by score desc, host
