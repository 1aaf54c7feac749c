-- Rows of the host table that came or went.
create or replace table changed_rows as
with old as (select * exclude (line, cores) from built_host_table),

new as (select * exclude (line, cores) from host_table)

(select * from old except select * from new)
union
(select * from new except select * from old);

-- Stretches of time in which a host's machine ads now give another score.
create or replace table changed_periods as
with old as (select * from machine_scores('built_machine_spans')),

new as (select * from machine_scores('machine_spans'))

select
    coalesce(old.host, new.host) as host,
    greatest(old.from_date, new.from_date) as from_date,
    least(old.until_date, new.until_date) as until_date
from old
full join new
    on old.host = new.host and old.from_date < new.until_date and new.from_date < old.until_date
where
    old.score is distinct from new.score
    or old.benchmark_type is distinct from new.benchmark_type
    or old.origin is distinct from new.origin;
