-- One row per time that an input lost its place: a gap, or files that something else deleted.
select stream, number, unnest(list_transform(gaps, lambda gap: gap.input) || thinned_inputs) as input
from loads
where not is_voided
