-- warning: Some hosts score over 200 a core.
-- next step: If that is the whole machine's score, give its cores.
select host, max(highest_score) as score
from host_totals
where highest_score > 200
group by host
order by score desc, host
