-- One row per host with a new machine ad that is no later than its built spans, so that they
-- cannot simply be extended.
select distinct host
from host_ads
join built_machine_spans using (host)
where record_date <= last_date
