-- The lines of APEL's records, and the limits of the server's database. Its parser checks few.

-- NULL for a field without a value, which concat then leaves out.
create macro apel_line(name, value) as name || ': ' || value || chr(10);

create macro apel_end() as '%%' || chr(10);

create macro with_benchmark(benchmark_type, value) as '{' || benchmark_type || ': ' || value || '}';

create macro largest_int32() as 2147483647;

-- The parser reads a normalised duration as a double.
create macro largest_exact_double() as 9007199254740992;

create macro text_fault(name, value, most, is_required) as
    case
        when value is null and is_required then name || ' is missing'
        when strlen(value) > most or regexp_matches(value, '[^ -~]|%%')
            then name || ' is not a short line of ASCII'
    end;

create macro number_fault(name, value, most, is_required) as
    case
        when value is null and is_required then name || ' is missing'
        when value not between 0 and most then format('{} is outside 0 to {:,}', name, most)
    end;

-- How the ledger remembers a key whose name it has erased. The server has the real one.
create macro erased_key(key) as key || 'Erased: true' || chr(10);
