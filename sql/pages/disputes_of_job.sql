-- One row per contradiction in the records of the sought job.
select flag, is_correction, attribute, claim, evidence, billed, core_hours_at_stake
from disputed_jobs
semi join chosen_jobs using (month, ad_hash)
order by flag
