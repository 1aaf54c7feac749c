-- The cells of an audit file. A closing's digest is made of them, so they can never change.

-- A spreadsheet would take a cell that starts with one of these signs for a formula.
create macro audit_text(text) as
    coalesce('"' || replace(regexp_replace(text, '^[-=+@\t\r]', '''\0'), '"', '""') || '"', '');

create macro audit_value(value) as coalesce(value::text, '');

create macro audit_time(moment) as coalesce(strftime(moment, '%Y-%m-%d %H:%M:%S'), '');

create macro audit_hours(hours) as
    audit_value(round(hours * 1e9)::decimal(28, 0) * 0.000000001::decimal(10, 9));
