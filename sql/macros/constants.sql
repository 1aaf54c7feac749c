-- Every tolerance and threshold, once. Python reads the whole numbers among them from here too.

-- How far the clocks of a CE and of its batch schedd may differ.
create macro ce_tolerance_seconds() as 300;

-- How far apart a run and its job's end, or a routed job's end and its CE job's, are looked for.
-- A CE keeps an uncollected job for 30 days after its routed job ended.
create macro reach_days() as 45;

-- A host that nobody heard from for longer, which is eight days, was out of service.
create macro host_absence_seconds() as 691200;

create macro si2k_per_hepspec() as 250;

-- A higher score is a fault of the ad or of the host table.
create macro highest_score_per_core() as 10000;

-- Values beyond these bounds are faults of the record, and count as unknown.
create macro year_2100_unix() as 4102444800;
create macro ten_years_seconds() as 315576000;
create macro highest_count() as 1000000;
create macro most_cpu_seconds(wall_seconds) as 1000 * greatest(wall_seconds, 60);

-- A smaller difference between two sums comes from rounding.
create macro negligible_hours() as 1e-9;
