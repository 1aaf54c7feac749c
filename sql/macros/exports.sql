-- How the exports write text that a job's owner chose.

-- The hash keeps long values apart that differ only near their ends.
create macro shortened(text, most) as
    case when strlen(text) > most then text[:most - 9] || '~' || md5(text)[:8] else text end;

-- ssmsend reads a dirq as ASCII. Other bytes become \xHH, as OpenSSL writes them in a DN.
create macro ascii_text(text) as
    case
        when regexp_matches(text, '[^ -~]') then array_to_string(list_transform(
            regexp_extract_all(text, '(?s).'),
            lambda letter: case
                when letter between ' ' and '~' then letter
                else regexp_replace(hex(encode(letter)), '..', '\\x\0', 'g')
            end
        ), '')
        else text
    end;

-- The server ends a record at any %%, strips each value, and reads none and null as missing.
create macro apel_text(text) as
    case
        when lower(trim(text, ' ')) not in ('', 'none', 'null')
            then shortened(replace(ascii_text(trim(text, ' ')), '%%', '%\x25'), 255)
    end;

-- Readers split a line at semicolons, spaces and equals signs, and a host at / and +.
create macro torque_text(text) as
    shortened(replace(replace(url_encode(nullif(text, '')), '%23', '#'), '%40', '@'), 200);

create macro torque_duration(seconds) as
    printf('%02d:%02d:%02d', seconds // 3600, seconds // 60 % 60, seconds % 60);

-- Sums of decimals do not depend on their order, so the same jobs give the same bytes.
create macro exact(amount) as amount::decimal(38, 6);
