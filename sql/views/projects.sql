-- One row per row of the project table, as the latest build read it.
select * from stored.projects
