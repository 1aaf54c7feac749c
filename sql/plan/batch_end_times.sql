-- One row per stored copy of a job of the batch. A large batch is cut into time slices by these.
select record_date
from batch_ads
