-- One row per job of the last listing that this one lacks. What that means is for a build to say.
select position
from earlier_jobs
where position not in (select earlier_position from still_listed)
order by position
