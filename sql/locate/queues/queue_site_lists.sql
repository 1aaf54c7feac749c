-- One row for no job, since the queue is not asked for the attributes of the site's own columns.
-- feeds: site_lists
select null::ubigint as ad_hash, []::text[] as site_values
