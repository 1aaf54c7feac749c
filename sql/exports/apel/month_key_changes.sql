-- One row per key that a publication of the month added, changed or withdrew.
select *
from published_key_changes
where month = (select strftime(first_day, '%Y-%m') from stored.apel_settings)
