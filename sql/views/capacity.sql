-- One row per host and period in which it was installed, by the host table or else its machine ads.
select * from stored.capacity
