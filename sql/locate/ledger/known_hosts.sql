-- One row if the host table or a machine ad names any host.
select pattern from host_table
union all
select path from machine_files
limit 1
