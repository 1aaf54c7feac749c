-- One row per other record of the file in hand that may name the person.
select *
from mentioning_records
semi join file_in_hand using (filename)
