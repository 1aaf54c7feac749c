-- One row per accounting group with a job of someone who stays, and after whom it is not called.
with uses as (
    select distinct accounting_group, owner, coalesce(accounting_user, owner) as person from stored.jobs
)

select distinct accounting_group
from uses
anti join people on people.name in (owner, person)
where
    not contains(lower(accounting_group), lower(person))
    -- Where jobs expire, no owner stays for good.
    and not (
        contains(lower(accounting_group), lower(owner))
        and (select first_kept_day > date '1970-01-01' from expiry)
    )
