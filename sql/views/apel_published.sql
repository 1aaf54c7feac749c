-- One row per summary or job record that APEL's server should now hold.
with latest as (
    select *
    from published_key_changes
    where section != 'sync'
    qualify row_number() over (partition by month, section, lower(key) order by publication desc) = 1
)

select
    month,
    case when section = 'summaries' then 'summary' else 'job' end as record,
    replace(trim(key, chr(10)), chr(10), ', ') as key,
    submit_host,
    vo,
    jobs,
    hepspec_hours,
    written_at
from latest
where not is_withdrawn
