-- Decimals add up to the same digits in any order, so threads cannot change a report.
create macro exact_sum(hours) as coalesce(sum(hours::decimal(38, 12)), 0);

-- Work that has no score at all is unknown in HEPSPEC-hours, and not 0.
create macro known_hepspec_hours(hepspec_hours, unscaled_core_hours) as
    case when hepspec_hours != 0 or unscaled_core_hours <= 0 then hepspec_hours end;

create macro is_period_month(month) as month in (select period_month from period_months);

create macro is_covered(vo, project) as
    (select is_whole_site from coverage)
    or lower(vo) in (select lower(unnest(vos)) from coverage)
    or lower(project) in (select lower(unnest(projects)) from coverage);
