-- One row: the days on which pledges count. A report and an alert have their own.
select
    date_trunc('month', least(min(day), (
        select min(valid_from) from stored.pledge_table where valid_from >= date '1970-01-01'
    )))::date as first_day,
    greatest(max(day) filter (day <= last_day(book_today())), date_trunc('month', book_today())::date - 1)
        as last_day
from delivered_days
