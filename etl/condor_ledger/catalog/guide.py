"""What someone must know of the views before the first query. `sql` and the manual both show it."""

MAIN_VIEWS = ("jobs", "job_runs", "usage_monthly", "charges", "holes")
ADVICE = (
    "Take `job_runs` in place of `jobs` for any question about hosts, hardware or sites. A job can "
    "run on several machines, and `jobs` names only the last.",
    "Of the four usage views, `usage_monthly` agrees with reports and statements, because it books "
    "a job in the month of its end. `usage_totals` does the same by day, with more to group by. "
    "`usage_daily` spreads each job over the days on which it ran, so it tells how busy the site "
    "was. `usage_to_date` adds the jobs that are still in a queue.",
    "Do not average `utilisation`, or any other ratio: a small host would count as much as a large "
    "one. Divide the sums, as in `sum(core_hours) / sum(installed_core_hours)`.",
    "A `month` is text, such as '2026-04'. Compare it with a month, and never with a day.",
)
