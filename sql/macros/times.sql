-- HTCondor gives times as Unix seconds, and writes 0 and -1 for "never".
create macro valid_unix(seconds) as
    case when seconds >= 1 and seconds < year_2100_unix() then floor(seconds)::bigint end;

create macro utc_time(seconds) as make_timestamp((seconds * 1000000)::bigint);

create macro utc_day(seconds) as date '1970-01-01' + (seconds // 86400)::integer;

-- The day and the month on which the books count a moment.
create macro book_day(moment) as moment::date;

create macro month_of(day) as strftime(day, '%Y-%m');

create macro unix_seconds(moment) as epoch(moment)::bigint;

create macro is_in_period(moment) as
    moment::date between (select first_day from period) and (select last_day from period);

create macro utc_now() as make_timestamp(epoch_us(now()));

-- The start of each UTC day that a run touched, and the part of the run that fell on one of them.
create macro midnights_of(started_at, ended_at) as generate_series(
    date_trunc('day', started_at)::timestamp,
    greatest(started_at, ended_at - interval 1 second),
    interval 1 day
);

create macro share_of_day(started_at, ended_at, midnight) as
    case
        when ended_at = started_at then 1
        else epoch(least(ended_at, midnight + interval 1 day) - greatest(started_at, midnight))
            / epoch(ended_at - started_at)
    end;
