-- One row with the state of the chosen days.
select state_text(bool_and(is_closed), bool_or(is_adjusted), bool_or(is_incomplete)) as state
from month_states
