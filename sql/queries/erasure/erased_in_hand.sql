-- One row per record of the file in hand that is to be erased.
select *
from erased_records
semi join file_in_hand using (filename)
