-- One row per copy whose GlobalJobId names another schedd than the one whose history held it.
-- A file does not say whose it is, so the name that most owners' jobs of that day bear stands for that.
-- unique: load_id, ad_hash
-- feeds: foreign_ids
with names as materialized (
    select
        loads.stream,
        any_value(loads.schedd) as polled_schedd,
        book_day_of_unix(end_unix) as day,
        schedd_of(global_job_id) as name,
        count(distinct owner) as owners,
        min(cluster_id) as first_cluster,
        max(cluster_id) as last_cluster
    from batch_ads
    join loads using (load_id)
    where input != 'import'
    group by all
),

own_names as materialized (
    select stream, day, coalesce(polled_schedd, name) as schedd, first_cluster, last_cluster, name
    from names
    where name != '' or polled_schedd is not null
    qualify row_number() over (
        partition by stream, day
        order by
            lower(name) = lower(polled_schedd) desc,
            owners desc,
            last_cluster > first_cluster desc,
            first_cluster,
            name
    ) = 1
),

foreign_names as (
    select names.stream, names.day, names.name, own.schedd
    from names
    join own_names as own using (stream, day)
    where
        lower(names.name) != lower(own.schedd)
        -- When a schedd is renamed, a series of clusters bears each name, and one follows the other.
        and (
            names.first_cluster = names.last_cluster
            or names.name = ''
            or (
                own.name = own.schedd
                and names.first_cluster <= own.last_cluster
                and names.last_cluster >= own.first_cluster
            )
            or names.name in (select other.schedd from own_names as other where other.day = names.day)
        )
)

select ads.load_id, ads.ad_hash, foreign_names.schedd as source_schedd
from batch_ads as ads
join (select loads.load_id, foreign_names.* from loads join foreign_names using (stream)) as foreign_names
    on foreign_names.load_id = ads.load_id
    and foreign_names.day = book_day_of_unix(ads.end_unix)
    and foreign_names.name = schedd_of(ads.global_job_id)
where ads.input != 'import'
