-- One row per day on which jobs ended, project, user, resource and rate. Usage that has no rate has a cause.
with candidates as materialized (
    select
        usage_id,
        rates.line,
        rates.rate,
        coalesce(rates.included_per_core, 0) as included_per_core,
        conditions.position is not null and outcomes[conditions.position] is null as has_failed,
        rates.project is not null as has_project,
        rates.host is not null as has_host,
        rates.condition is not null as has_condition,
        has_project::integer + has_host::integer + has_condition::integer as constraints,
        {rank: coalesce(match_rank(usage.host, rates.host), 0), shortness: -len(rates.host)} as host_fit
    from (select *, unnest(list_distinct([lower(project), ''])) as key from resource_usage) as usage
    join stored.rates on rates.resource = usage.resource and coalesce(lower(rates.project), '') = usage.key
    left join conditions using (condition_sql)
    where
        end_day between valid_from and valid_to
        and (rates.host is null or host_matches(usage.host, rates.host))
        and (conditions.position is null or outcomes[conditions.position] is not false)
),

-- The rate with the most constraints wins. Between two of the same kinds, the closer host does.
winners as (
    select
        usage_id,
        min(rate) as rate,
        min(included_per_core) as included_per_core,
        case
            when bool_or(has_failed)
                then 'the condition on line ' || min(line) filter (has_failed) || ' fails'
            when count(distinct [rate, included_per_core]) > 1
                then 'the rates on lines ' || string_agg(line, ' and ' order by line) || ' tie'
        end as fault
    from candidates
    semi join (
        select usage_id, line
        from candidates
        qualify constraints = max(constraints) over (partition by usage_id)
            and rank() over (
                partition by usage_id, has_project, has_host, has_condition order by host_fit
            ) = 1
    ) using (usage_id, line)
    group by usage_id
),

lines as (
    select
        usage.*,
        case
            when priced.resource is null then null
            when winners.fault is not null then winners.fault
            when winners.rate is null then 'no rate covers it'
            when unit_seconds is null and winners.rate > 0 then case usage.resource
                when 'hepspec_hours' then 'its hosts have no score' else 'its memory is unknown'
            end
        end as cause,
        winners.fault is not null as is_refused,
        case when cause is null then winners.rate end as rate,
        case
            when cause is null and winners.included_per_core > 0
                then greatest(unit_seconds - (core_seconds * winners.included_per_core)::decimal(38, 6), 0)
            else unit_seconds
        end as charged_seconds
    from resource_usage as usage
    left join winners using (usage_id)
    left join (select distinct resource from stored.rates) as priced on priced.resource = usage.resource
)

select
    end_day,
    project,
    owner,
    resource,
    rate,
    cause,
    is_refused,
    sum(charged_seconds)::decimal(38, 6) as charged_seconds,
    sum(unit_seconds)::decimal(38, 6) as used_seconds,
    sum(core_seconds)::decimal(38, 6) as core_seconds
from lines
group by end_day, project, owner, resource, rate, cause, is_refused
order by all
