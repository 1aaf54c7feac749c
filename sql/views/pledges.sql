-- One row per pledge and month, up to the newest job: the work that was delivered, as reports count it.
select month_of(day) as month, vo, exact_sum(columns('_hours$'))::double
from pledge_days
group by month, vo
