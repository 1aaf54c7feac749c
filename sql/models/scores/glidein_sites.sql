-- One row per set of machine attributes that names the site of a glidein.
-- materialized: table
-- unique: attributes_id
select
    attributes_id,
    arg_min(label(value), name) filter (not regexp_matches(name, '[1-9]$')) as last_site,
    list(label(value) order by name) filter (name like 'machineattrglidein_resourcename_') as sites
from attribute_values
where
    regexp_full_match(
        name,
        'machineattrglidein_(resourcename\d|site0)|match_(exp_job_?|exp_)?glidein_(resourcename|site)'
    )
    and not starts_with(value, '$$')
    -- OSG's access points write this for a machine that is no glidein.
    and lower(value) != 'local job'
group by attributes_id
