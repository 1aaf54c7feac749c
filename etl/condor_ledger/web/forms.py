"""The fields of a page's form, and its filters in words. Sending the form only changes the address."""

import json
from typing import NamedTuple, get_args

from condor_ledger.web.choice import ANY_PLEDGE, DIMENSIONS, Choice
from condor_ledger.web.links import link, party_title, title_of
from condor_ledger.web.names import known_names
from condor_ledger.web.page import Page
from condor_ledger.web.reading import Reading

_LABELS = {"by": "Split by", "step": "Steps", "top": "The top", "job": "Job id", "size": "Job size"}
_LABELS |= {"pledge": "Toward the pledge", "hold": "Held for", "waste": "Cause of waste"}
_MOST_OPTIONS = 200


class FormField(NamedTuple):
    name: str
    label: str
    # date, select, checkbox, text or hidden.
    kind: str
    value: str
    options: list[tuple[str, str]]
    is_filter: bool


def form_of(page: Page, reading: Reading) -> list[FormField]:
    if not (page.form and (choice := page.choice)):
        return []
    values = choice.model_dump(mode="json", by_alias=True)
    known = known_names(reading, choice) if "vo" in page.form else {}
    kept = [name for name in choice.arguments() if name in ("sort", "ascending", "queued")]
    fields = []
    for name in dict.fromkeys([*page.form, *choice.filters, *kept]):
        options = [(each, each) for each in sorted(known.get(name, [])[:_MOST_OPTIONS])]
        kind = {"from": "date", "to": "date", "cumulative": "checkbox"}.get(name, "text")
        if name in ("measure", "step", "by", "against", "rows", "top"):
            listed = get_args(Choice.model_fields[name].annotation) or map(str, range(1, 8))
            kind, options = "select", [(each, title_of(each)) for each in listed]
        is_filter = kind == "text" and name != "job"
        label, value = _LABELS.get(name) or title_of(name), str(values[name] or "")
        fields.append(
            FormField(
                name, label, kind if name in page.form else "hidden", value, options, is_filter
            )
        )
    return fields


def chips_of(page_name: str, choice: Choice | None) -> list[tuple[str, str]]:
    """Each filter that the page's title does not name, with the address of the page without it."""
    chips = []
    for name, value in choice.filters.items() if choice else ():
        label, text = _LABELS.get(name) or title_of(name), value
        if name == "besides":
            dimension, *names = json.loads(value)
            label, text = (
                title_of(dimension),
                f"all but {', '.join(party_title(dimension, n) for n in names)}",
            )
        elif name in DIMENSIONS:
            text = party_title(name, value)
        elif name == "flag" and value.strip("_ "):
            text = value.replace("_", " ")
        if choice and name != page_name:
            without = choice.changed(page=1, **{name: None})
            without = (
                without.changed(against="nothing")
                if (name, value) == ("pledge", ANY_PLEDGE)
                else without
            )
            chips.append((f"{label}: {text}", link(page_name, without)))
    return chips
