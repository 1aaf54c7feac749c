-- One row per row of the rate table, as the latest build read it.
select
    * exclude (condition_sql) replace (
        nullif(valid_from, date '0001-01-01') as valid_from, nullif(valid_to, date '9999-12-31') as valid_to
    )
from stored.rates
