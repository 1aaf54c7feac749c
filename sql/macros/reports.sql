-- Decimals add up to the same digits in any order, so threads cannot change a report.
create macro exact_sum(hours) as coalesce(sum(hours::decimal(38, 12)), 0);

-- Work that has no score at all is unknown in HEPSPEC-hours, and not 0.
create macro known_hepspec_hours(hepspec_hours, unscaled_core_hours) as
    case when hepspec_hours != 0 or unscaled_core_hours <= 0 then hepspec_hours end;

create macro is_period_month(month) as month in (select period_month from period_months);

-- The pledge that work counts toward, in lower case. A pledge names a VO or a project, and no job
-- counts twice, so one whose VO has a pledge counts toward that alone.
create macro pledge_of(work_day, work_vo, work_project, is_offsite) as (
    select arg_min(pledged, (pledged = lower(work_vo) is not true, pledged != lower(work_project)))
    from (select lower(vo) as pledged, valid_from, valid_to from stored.pledge_table where hepspec > 0)
    left join (select lower(unnest(aliases)) as pledged, project as meant from stored.projects)
        using (pledged)
    where
        (pledged in (lower(work_vo), lower(work_project)) or meant = work_project)
        and work_day between valid_from and valid_to and not is_offsite
);

create macro is_covered(vo, project) as
    (select is_whole_site from coverage)
    or lower(vo) in (select lower(unnest(vos)) from coverage)
    or lower(project) in (select lower(unnest(projects)) from coverage);
