-- One row if any job may be in dispute, and none otherwise.
select ad_hash from job_facts where flag_text not in ('', 'partial ')
union all
select ad_hash from outside_disputes
limit 1
