-- Sums up the jobs once, for the site's report and every funder's. It needs the table pledges
-- and the variables first_month and last_month (the period), shown_from and counted_until (days).

-- Decimals add up to the same digits in any order, so threads cannot change a report.
create macro exact_sum(hours) as coalesce(sum(hours::decimal(38, 12)), 0);

create macro in_period(month) as
    month between getvariable('first_month') and getvariable('last_month');

-- The variables vos and projects say whom a report covers. They are NULL for the whole site.
create macro is_covered(vo, project) as
    getvariable('vos') is null
    or list_contains(getvariable('vos'), lower(vo))
    or list_contains(getvariable('projects'), lower(project));

-- One row per combination of all that the period's jobs are broken down by.
create table period_lines as
select
    vo,
    project,
    owner,
    case
        when is_offsite then 'offsite'
        when ce is not null or routed_from_job_id is not null then 'grid'
        else 'local'
    end as origin,
    outcome,
    count(*) as jobs,
    count(*) filter (holds > 0) as held_jobs,
    count(*) filter (not is_billable) as unbilled_jobs,
    min(ended_at) as first_ended_at,
    max(ended_at) as last_ended_at,
    exact_sum(core_hours) as core_hours,
    exact_sum(cpu_hours) as cpu_hours,
    exact_sum(gpu_hours) as gpu_hours,
    exact_sum(hepspec_hours) as hepspec_hours,
    exact_sum(unscaled_core_hours) as unscaled_core_hours,
    exact_sum(useful_core_hours) as useful_core_hours,
    exact_sum(wasted_core_hours) as wasted_core_hours,
    exact_sum(case when cpu_hours is null then jobs.core_hours end) as untimed_core_hours,
    exact_sum(case when is_estimated then jobs.core_hours end) as estimated_core_hours
from jobs
where in_period(month)
group by vo, project, owner, origin, outcome;

-- One row per end day, VO and project, over all the months that the report shows.
create table day_lines as
select
    ended_at::date as day,
    vo,
    project,
    is_offsite,
    count(*) as jobs,
    exact_sum(core_hours) as core_hours,
    exact_sum(cpu_hours) as cpu_hours,
    exact_sum(gpu_hours) as gpu_hours,
    exact_sum(hepspec_hours) as hepspec_hours,
    exact_sum(unscaled_core_hours) as unscaled_core_hours
from jobs
group by day, vo, project, is_offsite;

-- One row per VO and month with a pledge. Only on-site work that ended on a pledged day counts.
create table pledge_months as
with days as (
    select unnest(generate_series(
        getvariable('shown_from'), getvariable('counted_until'), interval 1 day
    ))::date as day
),

on_site as (
    select
        day,
        lower(vo) as vo,
        sum(hepspec_hours) as hepspec_hours,
        sum(unscaled_core_hours) as unscaled_core_hours
    from day_lines
    where not is_offsite
    group by day, lower(vo)
)

select
    strftime(days.day, '%Y-%m') as month,
    pledges.vo,
    exact_sum(24 * pledges.hepspec) as pledged_hepspec_hours,
    exact_sum(on_site.hepspec_hours) as hepspec_hours,
    exact_sum(on_site.unscaled_core_hours) as unscaled_core_hours
from days
join pledges on days.day between pledges.valid_from and pledges.valid_to and pledges.hepspec > 0
left join on_site on on_site.day = days.day and on_site.vo = lower(pledges.vo)
group by month, pledges.vo;
