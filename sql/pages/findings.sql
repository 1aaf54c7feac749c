-- One row per finding.
select level, finding, next_step
from attention
