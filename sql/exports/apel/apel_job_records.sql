-- One row per job record: its text, or the first reason why the server would refuse it.
select
    -- A record replaces the one on the server that has the same values here.
    concat(
        apel_line('Site', "Site"),
        apel_line('LocalJobId', "LocalJobId"),
        apel_line('EndTime', "EndTime")
    ) as key,
    concat(
        apel_line('Site', "Site"),
        apel_line('SubmitHost', "SubmitHost"),
        apel_line('MachineName', "MachineName"),
        apel_line('Queue', "Queue"),
        apel_line('LocalJobId', "LocalJobId"),
        apel_line('LocalUserId', "LocalUserId"),
        apel_line('GlobalUserName', "GlobalUserName"),
        apel_line('FQAN', "FQAN"),
        apel_line('VO', "VO"),
        apel_line('VOGroup', "VOGroup"),
        apel_line('VORole', "VORole"),
        apel_line('WallDuration', "WallDuration"),
        apel_line('CpuDuration', "CpuDuration"),
        apel_line('Processors', "Processors"),
        apel_line('NodeCount', "NodeCount"),
        apel_line('StartTime', "StartTime"),
        apel_line('EndTime', "EndTime"),
        apel_line('InfrastructureType', "InfrastructureType"),
        apel_line('MemoryReal', "MemoryReal"),
        apel_line('ServiceLevel', with_benchmark("ServiceLevelType", "ServiceLevel")),
        apel_end()
    ) as text,
    -- The server would go on counting a zeroed job, and keep the summary that it made of it.
    null::text as zeroed_text,
    coalesce(
        text_fault('Site', "Site", 255, true),
        text_fault('SubmitHost', "SubmitHost", 255, true),
        text_fault('MachineName', "MachineName", 255, false),
        text_fault('Queue', "Queue", 100, false),
        text_fault('LocalJobId', "LocalJobId", 255, true),
        text_fault('LocalUserId', "LocalUserId", 255, false),
        text_fault('GlobalUserName', "GlobalUserName", 255, false),
        text_fault('FQAN', "FQAN", 255, false),
        text_fault('VO', "VO", 255, false),
        text_fault('VOGroup', "VOGroup", 255, false),
        text_fault('VORole', "VORole", 255, false),
        number_fault('WallDuration', "WallDuration", largest_int32(), true),
        number_fault('CpuDuration', "CpuDuration", largest_int32(), true),
        number_fault('Processors', "Processors", largest_int32(), true),
        number_fault('NodeCount', "NodeCount", largest_int32(), true),
        number_fault('StartTime', "StartTime", largest_exact_double(), true),
        number_fault('EndTime', "EndTime", largest_exact_double(), true),
        text_fault('InfrastructureType', "InfrastructureType", 20, true),
        number_fault('MemoryReal', "MemoryReal", largest_int32(), false),
        number_fault('ServiceLevel', "ServiceLevel", 9999999, true),
        case when "ServiceLevelType" is null then 'the benchmark has no type' end,
        case when "ServiceLevel" = 0 then 'ServiceLevel rounds to 0' end,
        -- The server allows two days from its own local time.
        case when "EndTime" > epoch(now()) + 86400 then 'EndTime is in the future' end,
        case
            when count(*) over (partition by lower("LocalJobId"), "EndTime") > 1
                then 'another job has the same LocalJobId and EndTime'
        end
    ) as fault,
    "SubmitHost" as submit_host,
    vo_name as vo,
    job_count as jobs,
    hepspec_hours
from apel_jobs
