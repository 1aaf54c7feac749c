-- One row per day with a copy of a changed job, or with a job whose CE ad may have changed.
-- materialized: table
-- unique: day
with copies as (
    select ad_hash, record_date from touched_copies
    union all
    select routed.ad_hash, routed.record_date
    from routed_ads as routed
    semi join (select * from touched_copies where is_of_ce) as incoming
        on routed.routed_from_job_id = job_id(incoming.cluster_id, incoming.proc_id)
        and may_be_queued_during(incoming.queued_unix, incoming.record_date, routed.q_date, routed.born_date)
)

select distinct book_day_of_unix(coalesce(corrected_ends.end_unix, copies.record_date)) as day
from copies
left join corrected_ends using (ad_hash)
