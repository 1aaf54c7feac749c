-- One row per stored copy of a job of the batch. A large batch is cut into time slices by these.
select end_unix
from batch_ads
