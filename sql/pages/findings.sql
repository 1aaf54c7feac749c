-- One row per thing that `status` says.
select level, finding
from attention
