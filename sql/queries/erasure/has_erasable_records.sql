-- One row: whether the records are worth a closer look.
select
    exists (select 1 from named_records)
    or exists (select 1 from record_names where not is_erased and has_expired(utc_time(record_date)))
    or exists (select 1 from job_records semi join earlier_erasures using (ad_hash))
    or exists (select 1 from certain_mentions) as is_due
