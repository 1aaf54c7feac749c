-- One row per erased job of the listed month, and per erased subject that none of its other jobs has.
with kept as (
    select distinct user_dn
    from stored.jobs
    anti join erased_records using (global_job_id)
    where utc_month(month, ended_at) in (select listed_months.month from listed_months)
)

select apel_text(subject) as spelling, subject
from erased_subjects
anti join kept on kept.user_dn = subject
where not is_pseudonym(subject) and apel_text(subject) is not null
union all
select apel_text(global_job_id), null
from job_verdicts
semi join erased_records using (global_job_id)
where strftime(ended_at, '%Y-%m') in (select month from listed_months)
