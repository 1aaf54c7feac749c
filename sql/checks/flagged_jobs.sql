-- warning: Some jobs claim impossible values. See: condor-ledger explain JOB
select global_job_id, flags
from jobs
where list_has_any(
    flags,
    [
        'absurd_wall_time', 'absurd_cpu_time', 'absurd_cores', 'absurd_date', 'costly_expression',
        'wall_exceeds_lifetime'
    ]
)
