"""Typesets a document as one self-contained HTML page, and as a PDF."""

import base64
import json
import re
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.reports.document import Block
from condor_ledger.reports.logo import Logo

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).parent / "templates"
# What Typst's own font lacks: all but Latin, Greek, Cyrillic and common signs.
_OTHER_SCRIPTS = re.compile("[^\0-\u04ff\u1e00-\u2212]")
_PDF_CHART_WIDTH = 660
_USE_LETTER = (
    "US",
    "CA",
    "Canada",
    "PR",
    "MX",
    "CL",
    "CO",
    "CR",
    "DO",
    "GT",
    "PA",
    "PH",
    "SV",
    "VE",
)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    return Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def paper_of(config: Config) -> str:
    """By the country of the site's time zone, or else by its currency."""
    zones = files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8")
    found = re.search(rf"(?m)^(\w\w)\t\S+\t{re.escape(config.timezone)}(\t|$)", zones)
    country = found[1] if found else config.timezone.partition("/")[0]
    if config.timezone == "UTC":
        country = (config.billing.currency or "")[:2]
    return "us-letter" if country in _USE_LETTER else "a4"


def html_of(document: Block, logo: Logo | None) -> bytes:
    address = logo and f"data:{logo.media_type};base64,{base64.b64encode(logo.content).decode()}"
    return _templates().get_template("report.html").render(document, logo=address).encode()


def pdf_of(document: Block, logo: Logo | None, paper: str) -> bytes:
    import typst

    template = _templates().get_template("trend.svg")
    for block in (b for part in document["front"] for b in part["blocks"] if b["kind"] == "chart"):
        block["drawing"] = template.render(chart=block["geometry"], width=_PDF_CHART_WIDTH)
    logo_name = logo and "logo." + re.split("[/+]", logo.media_type)[1]
    # The template gets all text as data, so none of it is read as markup.
    data = json.dumps(document | {"logo": logo_name, "paper": paper}, ensure_ascii=False)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "report.typ").write_bytes((_TEMPLATES / "report.typ").read_bytes())
        if logo and logo_name:
            (folder / logo_name).write_bytes(logo.content)
        try:
            return typst.compile(
                str(folder / "report.typ"),
                sys_inputs={"data": data},
                # System fonts differ between machines, so they are a last resort.
                ignore_system_fonts=not _OTHER_SCRIPTS.search(data),
            )
        except typst.TypstError as error:
            if logo is None:
                raise
            raise UsageError(
                f"{logo.path}: the logo cannot be drawn: {error.message}. Save it again as a PNG."
            ) from error
