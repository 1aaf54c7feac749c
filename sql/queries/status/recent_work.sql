-- One row that stands in for one of delivered_days. A pace counts work when it was done, running jobs included.
select * from work_days where day >= book_today() - pace_days()
