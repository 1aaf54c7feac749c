-- One row per day of which the closing holds lines.
select ended_at::date as day from job_lines_to_freeze
union
select ended_at::date as day from adjustments_to_freeze
order by day
