-- warning: Some routed jobs match several CEs or CE jobs. Set router for each CE of that schedd.
select global_job_id, routed_from_job_id
from jobs
where list_contains(flags, 'ambiguous_ce')
