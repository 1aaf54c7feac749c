-- One row per accounting group with a job of someone who stays, and after whom it is not called.
select distinct accounting_group
from (select distinct accounting_group, coalesce(accounting_user, owner) as person from stored.jobs)
anti join people on people.name = person
where not contains(lower(accounting_group), lower(person))
