"""The routes, and what holds for every request."""

import io
import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from importlib.metadata import distribution
from typing import Any, TypeVar

import duckdb
from flask import Flask, Response, g, render_template, request, send_file
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import BadRequest, HTTPException, NotFound, ServiceUnavailable

from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError, UsageError
from condor_ledger.web import downloads
from condor_ledger.web.access import Viewer
from condor_ledger.web.admission import Admission
from condor_ledger.web.choice import MOST_PERIODS, Choice
from condor_ledger.web.forms import chips_of, form_of
from condor_ledger.web.links import link
from condor_ledger.web.names import resolved
from condor_ledger.web.page import STATE_MEANINGS, Page
from condor_ledger.web.pages import jobs, parties, site, usage
from condor_ledger.web.reading import Reading
from condor_ledger.web.snapshot import Shelf
from condor_ledger.web.tables import Table

log = logging.getLogger(__name__)
Model = TypeVar("Model", bound=BaseModel)
_LONGEST_QUERY_BYTES = 4096
_HEADERS = {
    # Plotly styles its drawings inline. No script can be.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def _party(kind: str, reading: Reading, choice: Choice) -> Page:
    return parties.party(kind, reading, choice, has_own_days="from" in request.args)


def _books(reading: Reading, choice: Choice) -> Page:
    whole = Choice.model_validate({"from": reading.books.first_day, "to": reading.books.newest_day})
    return site.books(reading, whole)


def _farm(reading: Reading, choice: Choice) -> Page:
    return site.farm(reading, choice, has_own_days="from" in request.args)


PAGES: dict[str, Callable[[Reading, Choice], Page]] = {
    "overview": usage.overview,
    "usage": usage.usage,
    **{kind: partial(_party, kind) for kind in ("vo", "project", "user", "host")},
    "jobs": jobs.jobs,
    "job": jobs.job,
    "records": jobs.records,
    "farm": _farm,
    "books": _books,
    "reports": site.reports,
}
DOWNLOADS = {"report": downloads.report, "statement": downloads.statement}


def _asked(model: type[Model]) -> Model:
    """A form sends its empty fields too."""
    given = {k: v for k, v in request.args.items() if v and k not in ("token", "csv")}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        found = error.errors()[0]
        is_unknown = found["type"] == "extra_forbidden"
        cause = "there is no such parameter" if is_unknown else found["msg"]
        raise BadRequest(
            f"The address has a wrong {str(found['loc'][0])[:40]}: {cause}."
        ) from error


def _with_days(choice: Choice, reading: Reading) -> Choice:
    """The default is the books' last twelve months. A job that is searched for can be on any day."""
    books = reading.books
    if choice.job or (choice.id and not choice.first):
        return choice.changed(first=books.first_day, last=books.newest_day, step="year")
    last = choice.last or max(books.last_day, choice.first or books.last_day)
    first = choice.first or reading.year_up_to(last)[0]
    if last < first:
        raise BadRequest("The period ends before it starts. Swap from and to.")
    choice = choice.changed(first=first, last=last)
    if len(choice.periods()) > MOST_PERIODS:
        raise BadRequest(
            f"That is over {MOST_PERIODS:,} steps. Choose fewer days, or longer steps."
        )
    return choice


def _attachment(name: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _page(name: str, reading: Reading) -> Response | str:
    page = PAGES[name](reading, resolved(reading, _with_days(_asked(Choice), reading)))
    if not (wanted := request.args.get("csv")):
        return render_template(
            "page.html",
            page=page,
            blocks=[block for block in page.blocks if block.is_shown],
            form=form_of(page, reading),
            chips=chips_of(name, page.choice),
            meanings=STATE_MEANINGS,
        )
    for block in page.blocks:
        if isinstance(block, Table) and block.model == wanted and block.is_shown:
            disposition = {"Content-Disposition": f"attachment; filename={wanted}.csv"}
            return Response(block.csv(), mimetype="text/csv", headers=disposition)
    raise NotFound("This page has no such table.")


def _download(name: str, reading: Reading) -> Response:
    try:
        return _attachment(*DOWNLOADS[name](reading, _asked(downloads.Download)))
    except UsageError as error:
        # The message can name a path, or another project.
        text = "There is no such file for this period now. The site's admin can see why."
        raise BadRequest(str(error) if reading.viewer.is_admin else text) from error


def create_app(config: Config, admission: Admission) -> Flask:
    app, shelf = Flask(__name__), Shelf(config)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    plotly = distribution("plotly")

    def reading() -> Reading:
        books = shelf.newest()
        g.site = books.config.reports.title or books.config.site
        g.calendar = books.manifest.calendar
        g.viewer = Viewer.of(g.login, books.config, books.projects)
        return Reading(books, g.viewer)

    def answer(respond: Callable[[str, Reading], Response | str], name: str) -> Response | str:
        first = reading()
        try:
            return respond(name, first)
        except (duckdb.IOException, LedgerError):
            # An erasure removes the last build's files at once.
            if (second := reading()).books is first.books:
                raise
            return respond(name, second)

    for name, respond in (
        dict.fromkeys(PAGES, _page) | dict.fromkeys(DOWNLOADS, _download)
    ).items():
        path = "/" if name == "overview" else f"/{name}"
        app.add_url_rule(path, f"page_{name}", partial(answer, respond, name))

    @app.get(f"/static/plotly-{plotly.version}.js")
    def plotly_script() -> Response:
        path = str(plotly.locate_file("plotly/package_data/plotly.min.js"))
        return send_file(path, "text/javascript", max_age=int(timedelta(days=365).total_seconds()))

    @app.before_request
    def admit() -> None:
        if len(request.query_string) > _LONGEST_QUERY_BYTES:
            raise BadRequest(f"The address has over {_LONGEST_QUERY_BYTES:,} bytes of parameters.")
        # The style sheet holds no figure, and a refusal needs it too.
        if request.endpoint != "static":
            g.login = admission.login_of(request)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.endpoint not in ("static", "plotly_script"):
            response.headers["Cache-Control"] = "no-store"
        admission.remember(request, response)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[str, int]:
        return render_template("error.html", error=error), error.code or 500

    @app.errorhandler(LedgerError)
    @app.errorhandler(duckdb.IOException)
    @app.errorhandler(duckdb.OutOfMemoryException)
    def apologise(error: Exception) -> tuple[str, int]:
        log.warning("%s", error)
        is_admin = "viewer" in g and g.viewer.is_admin
        text = (
            str(error)
            if is_admin
            else "The books cannot be read just now. The server's log says why."
        )
        return refuse(ServiceUnavailable(text))

    @app.context_processor
    def addresses() -> dict[str, Any]:
        here = {name: value for name, value in request.args.items() if value and name != "token"}
        name = str(request.endpoint).removeprefix("page_")
        return {
            "link": link,
            "current": name,
            "csv_link": lambda model: link(name, **here, csv=model),
        }

    return app
