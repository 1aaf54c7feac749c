-- One row per gap whose jobs one unbroken read has brought since.
-- Only the few records of the jobs that bound a gap are joined to each other. The others are filtered.
-- unique: gap_id
with holdings as not materialized (
    select
        held.global_job_id,
        held.record_date,
        held.input,
        held.origin,
        load_id,
        loads.stream,
        loads.number,
        -- A per-job folder is one line of reads, under whatever name.
        case when held.input = 'per_job_dir' then loads.folder_read_since end as folder_read_since
    from ads_near_gaps as held
    join loads using (load_id)
    -- A sighting stands for a stored copy, which may have been voided since.
    semi join (select global_job_id from ads_near_gaps where kind = 'job') using (global_job_id)
    where not (loads.command = 'import' and len(loads.errors) > 0)
),

bounds as materialized (
    select *
    from holdings
    semi join (select unnest([after_job_id, before_job_id, later_job_id]) as global_job_id from raw_gaps)
        using (global_job_id)
),

-- An input holds the job before the gap and a job after it. Each import is an input of its own.
spans as materialized (
    select
        gaps.gap_id,
        gaps.stream as gap_stream,
        gaps.input as gap_input,
        least(after_date, before_date) as first_date,
        greatest(after_date, before_date) as last_date,
        schedd_of(later.global_job_id) as schedd,
        later.load_id,
        later.stream,
        later.input,
        least(earlier.number + 1, later.number) as first_number,
        greatest(earlier.number, later.number) as last_number,
        earlier.folder_read_since = later.folder_read_since as is_one_folder,
        later.input = 'import' or (later.stream = gaps.stream and later.input = gaps.input) as needs_one_load,
        needs_one_load and later.origin != earlier.origin as needs_a_job_inside
    from raw_gaps as gaps
    join bounds as earlier on earlier.global_job_id = gaps.after_job_id
    join bounds as later on later.global_job_id = gaps.later_job_id and later.input = earlier.input
    where case
        when needs_one_load then later.load_id = earlier.load_id
        else later.stream = earlier.stream or is_one_folder
    end
),

-- Files from both sides of the gap prove nothing, unless they hold a job from within it.
filled_spans as (
    select distinct spans.gap_id, spans.load_id, spans.input
    from holdings as inside
    join spans on spans.load_id = inside.load_id and spans.schedd = schedd_of(inside.global_job_id)
    anti join holdings as own
        on own.global_job_id = inside.global_job_id
        and own.stream = spans.gap_stream
        and own.input = spans.gap_input
        and own.load_id != spans.load_id
    where spans.needs_a_job_inside and inside.record_date between spans.first_date and spans.last_date
),

bridges as (
    select gap_id, stream, input, first_number, last_number, is_one_folder
    from spans
    where
        not needs_a_job_inside
        or (gap_id, load_id, input) in (select (gap_id, load_id, input) from filled_spans)
),

-- A first poll has no earlier bound, so one read must reach further back than it did.
openings as materialized (
    select gaps.gap_id, gaps.load_id as polled_load_id, bounds.*
    from raw_gaps as gaps
    join bounds on bounds.global_job_id = gaps.before_job_id
    where gaps.after_job_id is null and gaps.unread_file is null and bounds.input != 'per_job_dir'
),

reaches as (
    select openings.gap_id, openings.stream, openings.input, openings.number, openings.number, false
    from holdings as older
    join openings
        on older.load_id = openings.load_id
        and older.input = openings.input
        and schedd_of(older.global_job_id) = schedd_of(openings.global_job_id)
    anti join holdings as polled
        on polled.load_id = openings.polled_load_id and polled.global_job_id = older.global_job_id
    where older.record_date <= openings.record_date
)

select distinct covers.gap_id
from (select * from bridges union select * from reaches) as covers
-- An input that lost the same jobs holds both bounds too.
anti join breaks as own
    on own.stream = covers.stream
    and own.input = covers.input
    and own.number between covers.first_number and covers.last_number
    and covers.is_one_folder is not true
