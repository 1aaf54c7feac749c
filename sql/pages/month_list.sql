-- One row per month of the chosen days, with its state in words.
select month, state_text(is_closed, is_adjusted, is_incomplete) as state, is_closed, is_adjusted
from month_states
order by month desc
