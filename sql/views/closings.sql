-- One row per closed month, with its figures as they were frozen.
select * from stored.closings
