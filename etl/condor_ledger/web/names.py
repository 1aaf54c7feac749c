"""The names that a filter can have, and the one that a typed name stands for."""

from werkzeug.exceptions import NotFound

from condor_ledger.text import suggestion
from condor_ledger.web.choice import ANY_PLEDGE, DIMENSIONS, NONE, OUTCOMES, Choice
from condor_ledger.web.links import noun_of
from condor_ledger.web.reading import Reading

_MOST_OFFERED = 12


def known_names(reading: Reading, choice: Choice) -> dict[str, list[str]]:
    """Only those that the viewer may see, the largest first."""
    viewer = reading.viewer
    names: dict[str, list[str]] = {name: [] for name in DIMENSIONS} | {"outcome": list(OUTCOMES)}
    for model in ("filter_options", *["host_names"] * viewer.is_admin):
        for row in reading.rows(model, choice):
            names[row["dimension"]].append(row["name"])
    names["user"] += filter(None, [viewer.account])
    names["pledge"] = [ANY_PLEDGE, *visible_pledges(reading)]
    return {dimension: list(dict.fromkeys(listed)) for dimension, listed in names.items()}


def visible_pledges(reading: Reading, *parties: str | None) -> list[str]:
    """Given VOs or projects, only the pledges to those."""
    books, wanted = reading.books, {each.lower() for each in parties if each}
    return [
        name
        for name in dict.fromkeys(row["vo"] for row in books.pledges or ())
        if reading.viewer.sees_all_of(vo=name, project=books.project_of(name))
        and wanted <= {name.lower(), books.project_of(name).lower()}
    ]


def resolved(reading: Reading, choice: Choice) -> Choice:
    """With each filter as the books spell it. Any letter case, an alias and a host's short name will do."""
    typed = {n: v for n, v in choice.filters.items() if n in (*DIMENSIONS, "outcome") and v != NONE}
    known = known_names(reading, choice) if typed else {}
    for dimension, text in typed.items():
        if text in (names := known[dimension]):
            continue
        wanted = text.strip().lower()
        wanted = reading.books.project_of(wanted).lower() if dimension == "project" else wanted
        found = [
            name
            for name in names
            if wanted == name.lower()
            or (dimension in ("host", "schedd") and wanted == name.partition(".")[0])
        ]
        if len(found) == 1:
            choice = choice.changed(**{dimension: found[0]})
        # Only an admin knows all hosts.
        elif dimension != "host" or reading.viewer.is_admin:
            raise NotFound(_refusal(reading, dimension, text, found or names))
    return choice


def _refusal(reading: Reading, dimension: str, text: str, names: list[str]) -> str:
    seen = " that you may see" * (not reading.viewer.is_admin)
    hint = suggestion(text, names)
    if not hint.startswith("Did"):
        listed = ", ".join(names[:_MOST_OFFERED]) + " and others" * bool(names[_MOST_OFFERED:])
        hint = f"Choose from: {listed}." if names else ""
    return f"There is no such {noun_of(dimension)}{seen}: {text[:200]}. {hint}".strip()
