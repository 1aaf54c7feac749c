-- One row per host of this site that ran work without a score.
select *
from unscaled_hosts
