-- One row per job, with the values of the site's own columns in their order.
-- unique: ad_hash
-- feeds: site_lists
select
    ad_hash,
    list_transform(list_sort(list({position: position, value: value})), lambda item: item.value)
        as site_values
from site_values
group by ad_hash
