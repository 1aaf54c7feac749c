-- Usage is summed in exact seconds, and multiplied in whole numbers. So this is the only rounding.
create macro price(unit_seconds, rate) as (
    (
        ((unit_seconds * 1000000)::hugeint * (rate::decimal(38, 9) * 1000000000)::hugeint + 18000000000000000)
        // 36000000000000000
    )::decimal(30, 0) * 0.01
)::decimal(18, 2);

create macro in_hours(unit_seconds) as unit_seconds::double / 3600;

create macro granted_units(seconds) as in_hours(seconds)::decimal(24, 6);

-- A portal submits under its own account, and names the person in AcctGroupUser.
create macro shown_user(is_from_portal, accounting_user, owner) as
    coalesce(case when is_from_portal then accounting_user end, owner);

-- Without a wildcard, a pattern is whole words of the model's name, so that L4 is no L40S.
create macro model_matches(model, pattern) as
    case
        when is_pattern(pattern) then lower(model) glob lower(pattern)
        else contains(model_words(model), model_words(pattern))
    end;

create macro model_words(model) as ' ' || regexp_replace(lower(model), '[-_+\s]+', ' ', 'g') || ' ';

-- A part of a sum, from the running total that ends with it. Such parts add up to the sum, to the cent.
create macro part_in_cents(so_far, part) as (
    (floor(so_far * 100 + 0.500001) - floor((so_far - part) * 100 + 0.500001))::decimal(20, 0) * 0.01
)::decimal(18, 2);

-- The day on which the rest is gone, if each day takes as much as those from pace_from to as_of did.
create macro exhaustion_day(remaining, recently_used, pace_from, as_of) as try(
    as_of + ceil(
        round(remaining::double * (as_of - pace_from + 1) / nullif(recently_used, 0)::double, 6)
    )::integer
);
