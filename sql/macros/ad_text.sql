-- An attribute's value as it is written in a stored ad, or NULL.
create macro ad_source(ad, name) as
    nullif(regexp_extract(ad, '(?im)^' || regexp_escape(name) || ' = (.*)$', 1), '');

create macro is_string_literal(source) as regexp_full_match(source, '"([^"]|\\")*"');

create macro is_number_literal(source) as
    regexp_full_match(source, '[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?');

create macro is_list_or_ad(source) as regexp_full_match(source, '\{.*\}|\[.*\]');

create macro ad_literal(value) as
    case
        when value = '' or lower(value) = 'undefined' then null
        when is_string_literal(value) then replace(value[2:-2], '\"', '"')
        else value
    end;

-- For users: an attribute of a stored ad, as text. A string loses its quotes, an expression stays
-- unevaluated, and a missing or undefined attribute is NULL.
create macro ad_attr(ad, name) as ad_literal(ad_source(ad, name));

-- The value that a typed column of the ledger would hold. Python evaluates what is no literal.
create macro typed_number(source, ad, name) as
    case
        when is_number_literal(source) then source::double
        when source is not null then evaluated_number(ad, name)
    end;

create macro typed_text(source, ad, name) as
    case
        when is_string_literal(source) then ad_literal(source)
        when source is not null then evaluated_text(ad, name)
    end;

-- A nested ad in which every value is a literal, so that a pattern can find it.
-- `context` holds the lines that its expressions may refer to.
create macro flat_ad(text, context) as
    case
        when regexp_full_match(text, '\[(\s*\w+\s*=\s*([\d.]+([eE][+-]?\d+)?|"[^"=;]*")\s*[;\]]\s*)+\]?')
            then text
        when starts_with(text, '[') then evaluated_text(context || 'Nested = ' || text, 'Nested')
    end;

-- For a site's own column. A number keeps its digits, which a double might not.
create macro site_attribute(source, ad, name) as {
    written: ad_literal(source),
    evaluated: case
        when is_number_literal(source) or lower(source) in ('true', 'false') then source
        when not is_list_or_ad(source) then typed_text(source, ad, name)
    end
};
