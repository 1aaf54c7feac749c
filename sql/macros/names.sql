-- Counting bytes is far quicker than counting characters, and few texts are too long.
create macro cut_text(text, most) as case when strlen(text) > most then left(text, most) else text end;

-- A name that a job's owner chose. A blank one is none, and padding makes no new one.
-- DuckDB copies an argument for each use, so these use theirs sparingly.
create macro clean_name(text, most) as
    nullif(left(regexp_extract(text, '(?s)[^\s\pZ](?:.*[^\s\pZ])?'), most), '');

create macro label(text) as clean_name(text, longest_label());

create macro identifier(text) as clean_name(text, longest_identifier());

-- How a dispute quotes a text, a number or a time.
create macro stated_text(text) as coalesce(left(text, longest_label()), 'absent');

create macro stated(number) as coalesce(regexp_replace(number::text, '\.0$', ''), 'absent');

create macro stated_time(seconds) as coalesce(try(utc_time(floor(seconds)))::text, stated(seconds));

create macro token_of(issuer, subject, groups) as
    case
        when coalesce(issuer, subject, groups) != ''
            then {issuer: identifier(issuer), subject: identifier(subject), groups: identifier(groups)}
    end;
