-- The score of a host at any moment: its latest ad's by then, else its earliest ad's.
create or replace macro machine_scores(spans) as table
select
    host,
    case when row_number() over in_time = 1 then -1 else first_date end as from_date,
    coalesce(lead(first_date) over in_time, 1e12::bigint) as until_date,
    score,
    benchmark_type,
    origin
from query_table(spans)
window in_time as (partition by host order by first_date);

-- Each row of a host table that can apply to each of some hosts, with its rank.
create or replace macro table_matches(hosts, scores) as table
select hosts.host, scores.*, 1 as rank
from query_table(hosts) as hosts
join query_table(scores) as scores on scores.pattern = hosts.host
union all
select hosts.host, scores.*, 2 as rank
from query_table(hosts) as hosts
join query_table(scores) as scores on scores.pattern = split_part(hosts.host, '.', 1)
union all
select hosts.host, scores.*, 3 as rank
from query_table(hosts) as hosts
join (select * from query_table(scores) where is_pattern(pattern)) as scores
    on host_matches(hosts.host, scores.pattern);
