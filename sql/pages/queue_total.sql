-- One row with the totals of the chosen jobs in the queues.
select
    count(*) as jobs, sum(cores)::bigint as cores, sum(gpus)::bigint as gpus,
    sum(core_hours) as core_hours_so_far
from chosen_queued_jobs
