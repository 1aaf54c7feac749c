-- One row per ad of a CE's job, finished or not, that a sighted job may have been routed from.
-- feeds: ce_ads
select * exclude (end_unix) from sighted_ads where routed_to_job_id is not null
union all by name
select * from finished_ce_ads
