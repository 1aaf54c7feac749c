-- HTCondor gives times as Unix seconds, and writes 0 and -1 for "never".
create macro valid_unix(seconds) as
    case when seconds >= 1 and seconds < year_2100_unix() then floor(seconds)::bigint end;

create macro utc_time(seconds) as make_timestamp((seconds * 1000000)::bigint);

create macro utc_day(seconds) as date '1970-01-01' + (seconds // 86400)::integer;

-- The day on which the books count a moment, when a day starts, and a moment's month in UTC.
-- For a site with a time zone, calendars.py gives these three other bodies.
create macro book_day(moment) as moment::date;

create macro day_start(day) as day::timestamp;

create macro utc_month(month, moment) as month;

create macro book_day_of_unix(seconds) as book_day(make_timestamp(seconds::bigint * 1000000));

create macro book_month(moment) as month_of(book_day(moment));

create macro hours_of_day(day) as epoch(day_start(day + 1) - day_start(day)) / 3600;

create macro book_today() as book_day(utc_now());

create macro month_of(day) as strftime(day, '%Y-%m');

create macro unix_seconds(moment) as epoch(moment)::bigint;

create macro is_in_period(moment) as
    moment::date between (select first_day from period) and (select last_day from period);

create macro utc_now() as make_timestamp(epoch_us(now()));

-- Each day that a run touched, and the part of the run that fell on one of them.
create macro days_of_run(started_at, ended_at) as generate_series(
    book_day(started_at), book_day(greatest(started_at, ended_at - interval 1 second)), interval 1 day
)::date[];

create macro share_of_day(started_at, ended_at, day) as
    case
        when ended_at = started_at then 1
        else epoch(least(ended_at, day_start(day + 1)) - greatest(started_at, day_start(day)))
            / epoch(ended_at - started_at)
    end;
