-- One row per name under which a job's ad can hold its machine's score, size, hardware or site.
-- A queue is asked for these.
with names as (
    select attribute from score_attributes
    union
    select unnest([
        'GLIDEIN_ResourceName', 'GLIDEIN_Site', 'TotalCpus', 'DetectedCpus', 'MJF_JOB_ALLOCATED_CPU',
        'MJF_MACHINE_TOTAL_CPU'
    ])
    union
    select attribute from hardware_attributes
)

select unnest(copied_spellings(attribute)) as name from names
union
select unnest(['match_exp_jobglidein_resourcename', 'match_exp_jobglidein_site'])
order by name
