-- One row per hole that touches the earlier months of a report, and not its own.
select distinct hole_id
from holes
semi join report_window on book_day(holes.until_at) >= shown_from
semi join period on book_day(holes.until_at) < first_day
anti join period_holes using (hole_id)
