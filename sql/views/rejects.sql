-- One row per record that could not be read and was set aside.
select
    rejects.load_id,
    loads.source,
    rejects.input,
    rejects.place,
    rejects.reason,
    rejects.global_job_id,
    settled.global_job_id is not null as is_settled,
    resolutions.note,
    -- Job owners can write hook files, which are never billed, so those leave no hole.
    not is_settled and resolutions.note is null and rejects.input != 'hook_dir' as is_open,
    rejects.ad
from stored.rejects
join stored.loads using (load_id)
left join stored.resolutions on resolutions.subject = rejects.load_id
left join stored.settled_rejects as settled
    on settled.global_job_id = rejects.global_job_id and settled.born_date = rejects.born_date
where not loads.is_voided
