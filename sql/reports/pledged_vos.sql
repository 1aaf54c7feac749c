-- One row per VO with a pledge in the months shown.
select distinct vo
from pledges
order by vo
