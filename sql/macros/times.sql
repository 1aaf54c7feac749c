-- HTCondor gives times as Unix seconds, and writes 0 and -1 for "never".
create macro valid_unix(seconds) as
    case when seconds >= 1 and seconds < year_2100_unix() then floor(seconds)::bigint end;

create macro utc_time(seconds) as make_timestamp((seconds * 1000000)::bigint);

create macro utc_day(seconds) as date '1970-01-01' + (seconds // 86400)::integer;

create macro unix_seconds(moment) as epoch(moment)::bigint;

create macro is_in_period(moment) as
    moment::date between (select first_day from period) and (select last_day from period);
