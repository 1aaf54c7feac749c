-- One row that stands in for pledge_span.
select shown_from as first_day, counted_until as last_day from report_window
