-- slot1_3@host, slot1@glidein_7@host, a bare host, or an address such as <10.0.0.5:9618?...>.
create macro host_of(slot) as nullif(
    case
        when starts_with(slot, '<') then regexp_extract(slot, '^<(\[[^\]]*\]|[^:?>]*)', 1)
        -- rtrim is slow, and few names need it.
        when ends_with(slot, '.') then rtrim(lower(split_part(slot, '@', -1)), '.')
        else lower(split_part(slot, '@', -1))
    end,
    ''
);

create macro short_name(host) as split_part(host, '.', 1);

create macro is_pattern(pattern) as regexp_matches(pattern, '[*?\[]');

-- A name or pattern without a dot is also tried on the host's short name.
create macro host_matches(host, pattern) as
    host glob pattern or (not contains(pattern, '.') and short_name(host) glob pattern);

-- How closely a row of the host table names a host: 1 is best, and NULL is not at all.
create macro match_rank(host, pattern) as
    case
        when pattern = host then 1
        when pattern = short_name(host) then 2
        when host_matches(host, pattern) then 3
    end;

-- A join on these keys compares a host only with the rows that name it, and with the patterns.
create macro host_keys(host) as list_distinct([host, short_name(host), '*']);
create macro pattern_key(pattern) as case when is_pattern(pattern) then '*' else pattern end;

-- Another site may have a machine with the same short name as one of ours.
create macro can_name_foreign_host(host, pattern) as
    contains(pattern, '.') or (is_pattern(pattern) and host glob pattern);

create macro is_pilot_slot(slot) as
    case when contains(slot, 'glidein_') then regexp_matches(slot, '(^|@)glidein_[^@]*@') else false end;

-- The names that a machine's attribute can have in a job's ad, in the order that they are tried.
create macro copied_spellings(attribute) as [
    'machineattr' || lower(attribute) || '0',
    'match_exp_' || lower(attribute),
    'match_exp_machine' || lower(attribute),
    'match_exp_job_' || lower(attribute),
    'match_' || lower(attribute)
];

-- Over the rows of attribute_values for one set: a machine's attribute, by the first spelling that has it.
create macro copied_value(name, value, attribute) as
    arg_min(value, list_position(copied_spellings(attribute), name));

-- A GPU's id as it stands in the name of its nested ad.
create macro device_key(id) as lower(regexp_replace(id, '\W', '_', 'g'));

-- A row of the host table for a CPU model comes after every row that names hosts, except the bare *.
create macro table_rank(host, pattern) as
    case when pattern is null then 4 when pattern = '*' then 5 else match_rank(host, pattern) end;
