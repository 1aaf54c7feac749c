-- One row per month, project and account that pays, as the books stand today. It adds up to charges.
with days as materialized (
    select month, project, run_day, sum(worth) as worth from charge_days group by month, project, run_day
),

funded as materialized (
    select month, days.project, account, (worth::double * percent::double / 100)::decimal(38, 12) as worth
    from days
    join stored.funding
        on lower(funding.project) = lower(days.project) and run_day between valid_from and valid_to
),

shares as (
    select month, project, account, worth from funded
    union all
    select month, rest.project, cost_centre, worth
    from (select month, project, worth from days union all select month, project, -worth from funded) as rest
    left join cost_centres using (month, project)
),

split as (
    select
        month,
        project,
        account,
        part_in_cents(sum(sum(worth)) over (partition by month, project order by account), sum(worth))
            as amount
    from shares
    group by month, project, account
)

select * from split where amount != 0
