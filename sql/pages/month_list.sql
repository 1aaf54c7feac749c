-- One row per month with jobs, with its state in words.
select month, state_text(is_closed, is_adjusted, is_incomplete) as state
from month_states
