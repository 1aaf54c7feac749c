-- One row per row of the project table, as the latest build read it.
-- since: 2
select * from stored.projects
