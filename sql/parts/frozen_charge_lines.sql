-- One row per charge that a closing froze, or usage that had none. Earlier releases knew only one kind.
select * replace (coalesce(kind, 'usage') as kind) from stored.closed_charge_lines
