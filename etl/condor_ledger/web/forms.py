"""The fields of a page's form. Sending it only changes the address."""

from typing import NamedTuple, get_args

from condor_ledger.web.choice import Choice
from condor_ledger.web.links import title_of
from condor_ledger.web.page import Page
from condor_ledger.web.reading import Reading

_LABELS = {"by": "Split by", "step": "Steps", "top": "The top", "job": "Job id", "size": "Job size"}


class FormField(NamedTuple):
    name: str
    label: str
    # date, select, checkbox, text or hidden.
    kind: str
    value: str
    options: list[tuple[str, str]]
    is_filter: bool


def form_of(page: Page, reading: Reading) -> list[FormField]:
    if not (choice := page.choice):
        return []
    values = choice.model_dump(mode="json", by_alias=True)
    known = reading.rows("filter_options", choice) if "vo" in page.form else []
    fields = []
    for name in dict.fromkeys([*page.form, *choice.filters]):
        options = [(row["name"], row["name"]) for row in known if row["dimension"] == name]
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
