-- One row per user or accounting group of the member table that no job has.
with users as (
    select distinct lower(owner) as name from job_totals
    union
    select distinct lower(owner) from stored.priced_days
),

groups as (select distinct lower(coalesce(accounting_group, '')) as name from job_totals)

select user_pattern as pattern
from (select * from member_patterns where user_pattern != '*')
anti join (select name, unnest([split_part(name, '@', 1), '*']) as key from users)
    on key = pattern_key(split_part(user_pattern, '@', 1))
    and split_part(name, '@', 1) glob split_part(user_pattern, '@', 1)
union
select group_pattern
from (select distinct group_pattern from member_patterns where group_pattern != '*')
anti join groups on name glob group_pattern
order by pattern
