-- One row per epoch of a doubtful job, with what its own machine put into the job.
-- The schedd writes a run's MATCH_ attributes into the queue alone, so they reach the next record.
-- materialized: table
-- unique: ad_hash, start_unix
with epochs as (
    select
        ads.ad_hash,
        epochs.* exclude (global_job_id, born_date),
        lead(epochs.start_unix) over in_time is null and (
            coalesce(epochs.start_unix >= ads.current_start_date, false)
            or agree(epochs.end_unix, jobs.end_unix)
        ) as is_last,
        case
            when is_last then ads.machine_attributes
            when lead(epochs.start_unix) over in_time is null and ads.routed_to_job_id is not null
                then ads.machine_attributes
            when coalesce(lead(previous_start_unix) over in_time, start_unix) = start_unix
                then lead(epochs.machine_attributes) over in_time
        end as next_attributes,
        previous_start_unix > coalesce(lag(start_unix) over in_time, 0)
        and previous_start_unix between ads.born_date and start_unix - 1 as follows_unrecorded_run
    from doubtful_ads as ads
    join final_ads as jobs using (ad_hash)
    join epoch_runs as epochs on epochs.global_job_id = ads.global_job_id and epochs.born_date = ads.born_date
    window in_time as (partition by ads.ad_hash order by epochs.start_unix)
),

own_values as (
    select epoch_hash, list(name) as names, list(line) as lines from expanded_values group by epoch_hash
),

-- A shadow that reconnected started from the queue's ad, so its epoch has its own run's values.
compared as (
    select
        *,
        len(list_filter(
            lines,
            lambda line: not contains(
                replace(next_attributes, '"', '') || chr(10), replace(line, '"', '') || chr(10)
            )
        )) > 0 is true as is_next_reconnected
    from epochs
    left join own_values using (epoch_hash)
)

select
    * exclude (next_attributes, names, lines, is_next_reconnected) replace (
        case
            when not contains(concat(machine_attributes, next_attributes), 'MATCH_') and lines is null
                then machine_attributes
            else attribute_text(list_concat(
                regexp_extract_all(machine_attributes, '(?im)^MachineAttr.*'),
                case when not is_next_reconnected then list_filter(
                    regexp_extract_all(next_attributes, '(?im)^MATCH_.*'),
                    lambda line: list_contains(names, split_part(line, ' ', 1)) is not true
                ) end,
                lines
            ))
        end as machine_attributes
    )
from compared
