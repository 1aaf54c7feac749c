-- One row per accounting group with a job of someone who stays, and after whom it is not called.
with uses as (
    select distinct accounting_group, owner, coalesce(accounting_user, owner) as person from stored.jobs
)

select distinct accounting_group
from uses
anti join people on people.name in (owner, person)
where
    not contains(lower(accounting_group), lower(owner))
    and not contains(lower(accounting_group), lower(person))
