-- What the models of an erasure share.

create macro is_pseudonym(name) as regexp_full_match(name, 'erased-[0-9a-f]{16}');

-- An earlier erasure leaves a shared account, which expires with its month.
create macro is_settled(is_erased, owner) as is_erased and coalesce(is_pseudonym(owner), true);

create macro has_expired(moment) as coalesce(book_day(moment) < (select first_kept_day from expiry), false);

create macro kind_of_file(filename) as split_part(filename, '/', -3);
