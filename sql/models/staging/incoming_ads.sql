-- One row per counted copy of a CE job.
-- An export that was imported under another name still shows its CE by the schedd in its ids.
select ads.*, coalesce(ads.loaded_as_ce, ce_schedds.ce) as ce
from counted_job_ads as ads
left join ce_schedds using (schedd)
where ads.is_incoming
