-- Every tolerance and threshold, once. Python reads the whole numbers among them from here too.

-- How far the clocks of a CE and of its batch schedd may differ.
create macro ce_tolerance_seconds() as 300;

-- How far apart a run and its job's end, or a routed job's end and its CE job's, are looked for.
-- A CE keeps an uncollected job for 30 days after its routed job ended.
create macro reach_days() as 45;

-- A host that nobody heard from for longer, which is eight days, was out of service.
create macro host_absence_seconds() as 691200;

-- A source that was not read for longer, which is two days, is a hole.
create macro overdue_seconds() as 172800;

create macro si2k_per_hepspec() as 250;

-- A higher score is a fault of the ad or of the host table.
create macro highest_score_per_core() as 10000;

-- No core has scored more than this, so a month with such a score waits for an approval.
create macro credible_score_per_core() as 200;

-- Values beyond these bounds are faults of the record, and count as unknown.
create macro year_2100_unix() as 4102444800;
create macro ten_years_seconds() as 315576000;
create macro highest_count() as 1000000;
create macro most_cores_of_a_machine() as 2048;
create macro most_memory_mib() as 67108864;
create macro most_cpu_seconds(wall_seconds) as 1000 * greatest(wall_seconds, 60);

-- A smaller difference between two sums comes from rounding.
create macro negligible_hours() as 1e-9;

-- The daemons write their records of one run within moments of each other.
create macro timing_tolerance_seconds() as 2;

-- On a busy schedd a shadow, whose life is the wall time, can outlive its run by this much.
create macro shadow_exit_seconds() as 600;

-- A run ends this long after the last renewal of its lease that the queue has heard of.
create macro unheard_run_seconds() as 3600;

-- A job's dates can come from several clocks.
create macro date_tolerance_seconds() as 3600;

-- How long after its submission a job factory is believed to make a job: half a year.
create macro longest_factory_seconds() as 15811200;

-- A schedd writes about a hundred attributes, even for a job that never ran.
create macro fewest_attributes_of_whole_ad() as 60;

-- Longer names are cut to this many characters. Labels appear in reports; identifiers are ids, DNs and paths.
create macro longest_label() as 200;
create macro longest_identifier() as 1000;

-- A collector drops a machine's ad that was not renewed for this long.
create macro ad_lifetime_seconds() as 900;

-- Machine ads of one file that are further apart belong to different readings.
create macro reading_gap_seconds() as 1800;

-- A partitionable slot hands out memory in steps of this size, so less than that runs no job.
create macro least_slot_memory_mib() as 128;

-- For how many days after its last sighting a job is looked for under another GlobalJobId.
create macro renamed_job_days() as 3;

-- How long after its end a job may leave the queue, for the schedd's counters.
create macro counter_lag() as interval 60 second;

-- The recent pace of an allocation is that of so many days.
create macro pace_days() as 30;
