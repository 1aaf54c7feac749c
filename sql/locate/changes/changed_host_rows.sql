-- One row per row of the host table that came or went.
-- materialized: table
with old_rows as (select * exclude (line, cores) from built_host_table),

new_rows as (select * exclude (line, cores) from host_table)

(select * from old_rows except select * from new_rows)
union
(select * from new_rows except select * from old_rows)
