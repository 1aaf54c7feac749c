-- One row per day of which the closing holds lines.
select book_day(ended_at) as day from job_lines_to_freeze
union
select book_day(ended_at) as day from adjustments_to_freeze
order by day
