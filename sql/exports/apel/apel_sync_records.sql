-- One row per sync record: its text, or the first reason why the server would refuse it.
select
    -- A record replaces the one on the server that has the same values here.
    concat(
        apel_line('Site', "Site"),
        apel_line('SubmitHost', "SubmitHost"),
        apel_line('Month', "Month"),
        apel_line('Year', "Year")
    ) as key,
    concat(
        apel_line('Site', "Site"),
        apel_line('SubmitHost', "SubmitHost"),
        apel_line('NumberOfJobs', "NumberOfJobs"),
        apel_line('Month', "Month"),
        apel_line('Year', "Year"),
        apel_end()
    ) as text,
    -- The record that withdraws this one.
    concat(
        apel_line('Site', "Site"),
        apel_line('SubmitHost', "SubmitHost"),
        apel_line('NumberOfJobs', 0),
        apel_line('Month', "Month"),
        apel_line('Year', "Year"),
        apel_end()
    ) as zeroed_text,
    coalesce(
        text_fault('Site', "Site", 255, true),
        text_fault('SubmitHost', "SubmitHost", 255, true),
        number_fault('NumberOfJobs', "NumberOfJobs", largest_int32(), true),
        number_fault('Month', "Month", 12, true),
        number_fault('Year', "Year", 9999, true)
    ) as fault,
    "SubmitHost" as submit_host,
    vo_name as vo,
    job_count as jobs,
    hepspec_hours
from apel_sync
