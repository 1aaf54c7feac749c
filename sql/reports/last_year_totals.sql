-- One row with the usage of the same days a year before the period.
with lines as (
    select day_lines.*
    from day_lines
    cross join period
    cross join report_window
    where day >= first_day - interval 1 year and day < (counted_until + 1) - interval 1 year
)

select exact_sum(columns('^(core|gpu|hepspec)_hours$'))
from lines
where is_covered(vo, project)
