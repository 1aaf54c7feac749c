-- One row per day on which jobs ended and party that they are booked to, imported months included.
select end_day as day, vo, project, is_offsite, hepspec_hours, unscaled_core_hours from job_totals
union all
select day, vo, null, is_offsite, hepspec_hours, null from imported_days
