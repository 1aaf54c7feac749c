-- ad_attr(ad, 'Name') is an attribute of a stored ad, as text. A string loses its quotes, an
-- expression stays unevaluated, and a missing or undefined attribute is NULL.
create macro ad_literal(value) as
    case
        when value = '' or lower(value) = 'undefined' then null
        when regexp_full_match(value, '"([^"]|\\")*"') then replace(value[2:-2], '\"', '"')
        else value
    end;

create macro ad_attr(ad, name) as
    ad_literal(regexp_extract(ad, '(?im)^' || regexp_escape(name) || ' = (.*)$', 1));
