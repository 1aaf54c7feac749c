-- One row: when a source was last read, and how many things need attention.
select
    (select max(last_success_at) from source_health) as read_at,
    (select count(*) from attention where level = 'needs attention') as problems
