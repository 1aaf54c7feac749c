-- One row per day on which jobs ended, day on which their runs did, project, user, resource and rate.
-- Usage that has no rate has a cause.
with keyed_usage as (
    select *, unnest(list_distinct(['', lower(project)])) as project_key
    from (select *, unnest(list_append(host_keys(host), '')) as host_key from resource_usage)
    where not is_free_offsite
),

candidates as materialized (
    select
        usage_id,
        rates.line,
        rates.name,
        rates.rate,
        coalesce(rates.included_per_core, 0) as included_per_core,
        coalesce(rates.free_per_month, 0) as free_per_month,
        concat_ws('|', lower(rates.project), '', rates.host, '', lower(rates.gpu_model), '', rates.condition)
            as scope,
        has_failed,
        list_transform(
            [rates.project, rates.host, rates.gpu_model, rates.condition],
            lambda cell: (cell is not null)::integer
        ) as kinds,
        list_sum(kinds) as constraints,
        {
            rank: coalesce(match_rank(usage.host, rates.host), 0),
            shortness: -len(rates.host),
            -- A slice's name holds that of its card.
            is_for_cards: not regexp_matches(rates.gpu_model, '(?i)mig|\dg\.\d'),
            model_shortness: -len(replace(rates.gpu_model, '*', ''))
        } as fit
    from keyed_usage as usage
    join met_conditions as met using (outcomes)
    join stored.rates
        on rates.resource = usage.resource
        and coalesce(lower(rates.project), '') = project_key
        and coalesce(pattern_key(rates.host), '') = host_key
        and coalesce(rates.condition_sql, '') = met.condition_sql
    where
        run_day between valid_from and valid_to
        and (rates.host is null or host_matches(usage.host, rates.host))
        and (rates.gpu_model is null or model_matches(usage.gpu_model, rates.gpu_model))
),

-- The rate with the most constraints wins. Between two of the same kinds, the closer host or model does.
winners as (
    select
        usage_id,
        min(rate) as rate,
        min(included_per_core) as included_per_core,
        min(free_per_month) as free_per_month,
        arg_min_null(name, line) as name,
        arg_min(scope, line) as scope,
        case
            when bool_or(has_failed)
                then 'the condition on line ' || min(line) filter (has_failed) || ' fails'
            when count(distinct row(rate, included_per_core, free_per_month)) > 1
                then 'the rates on lines ' || string_agg(line, ' and ' order by line) || ' tie'
        end as fault
    from (
        select *
        from candidates
        qualify constraints = max(constraints) over (partition by usage_id)
            and rank() over (partition by usage_id, kinds order by fit) = 1
    )
    group by usage_id
),

granted_hosts as (
    select hosts.host, list(granted.host order by granted.host) as allocation_hosts
    from (select distinct host from resource_usage) as hosts
    join (select distinct host from stored.allocations) as granted on host_matches(hosts.host, granted.host)
    group by hosts.host
),

lines as (
    select
        usage.*,
        coalesce(allocation_hosts, []) as allocation_hosts,
        case
            when priced.resource is null or is_free_offsite then null
            when winners.fault is not null then winners.fault
            when winners.rate is null then 'no rate covers it'
            when unit_seconds is null and winners.rate > 0 then case usage.resource
                when 'hepspec_hours' then 'its hosts have no score' else 'its memory is unknown'
            end
        end as cause,
        winners.fault is not null as is_refused,
        case
            when is_free_offsite and priced.resource is not null then 0
            when cause is null then winners.rate::decimal(28, 9) * coalesce(projects.rate_factor, 1)
        end::decimal(18, 9) as rate,
        case when is_free_offsite then 'Work at other sites' when cause is null then winners.name end as name,
        case when cause is null and winners.free_per_month > 0 then winners.scope end as free_scope,
        case
            when free_scope is not null then exact(winners.free_per_month * 3600)
        end as monthly_free_seconds,
        case
            when cause is null and winners.included_per_core > 0
                then greatest(unit_seconds - (core_seconds * winners.included_per_core)::decimal(38, 6), 0)
            else unit_seconds
        end as charged_seconds
    from resource_usage as usage
    left join winners using (usage_id)
    left join granted_hosts using (host)
    left join stored.projects on projects.project = usage.project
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
    sum(unit_seconds) filter (not is_free_offsite)::decimal(38, 6) as used_seconds,
    sum(core_seconds)::decimal(38, 6) as core_seconds,
    run_day,
    name,
    allocation_hosts,
    -- A scope can name a person.
    md5_number_lower(free_scope) as allowance_id,
    monthly_free_seconds::decimal(38, 6) as monthly_free_seconds,
    bool_or(is_estimated) as is_estimated,
    bool_or(is_disputed) as is_disputed,
    null::decimal(18, 2) as manual_amount
from lines
group by all
order by all
