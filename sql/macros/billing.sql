-- Usage is summed in exact seconds, and multiplied in whole numbers. So this is the only rounding.
create macro price(unit_seconds, rate) as (
    (
        ((unit_seconds * 1000000)::hugeint * (rate::decimal(38, 9) * 1000000000)::hugeint + 18000000000000000)
        // 36000000000000000
    )::decimal(30, 0) * 0.01
)::decimal(18, 2);

create macro in_hours(unit_seconds) as unit_seconds::double / 3600;

-- A portal submits under its own account, and names the person in AcctGroupUser.
create macro shown_user(accounting_user, owner) as coalesce(accounting_user, owner);

-- What a job held, like its cores: the slot's memory, else its request.
create macro held_memory_gib(provisioned_mib, requested_mib, nodes) as
    coalesce(provisioned_mib, requested_mib) * nodes / 1024;

-- The day on which the rest is gone, if each day takes as much as those from pace_from to as_of did.
create macro exhaustion_day(remaining, recently_used, pace_from, as_of) as try(
    as_of + ceil(
        round(remaining::double * (as_of - pace_from + 1) / nullif(recently_used, 0)::double, 6)
    )::integer
);
