"""Reads the dashboard's pages as a browser would show them."""

import json
from dataclasses import dataclass, field
from html.parser import HTMLParser

from condor_ledger.config.loading import load_config
from condor_ledger.web.admission import Admission
from condor_ledger.web.app import create_app


def client_of(site):
    config = load_config(site.config)
    admission = Admission.of(config.dashboard)
    app = create_app(config, admission)
    app.testing = True
    return app.test_client(), admission


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def find(self, tag="", kind=""):
        """All below it that have this tag and this class."""
        found = []
        for child in (each for each in self.children if isinstance(each, Element)):
            fits = tag in ("", child.tag) and kind in (
                "",
                *child.attributes.get("class", "").split(),
            )
            found += [*[child] * fits, *child.find(tag, kind)]
        return found

    @property
    def text(self):
        return "".join(each if isinstance(each, str) else each.text for each in self.children)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self._open = [root := Element("", {})]
        self.feed(text)
        self.root = root
        self.sections = {each.attributes.get("id"): each for each in root.find("section")}
        self.tiles = {
            tile.find("span")[0].text: tile.find("b")[0].text for tile in root.find(kind="tile")
        }

    def handle_starttag(self, tag, attrs):
        self._open[-1].children.append(
            element := Element(tag, {name: value or "" for name, value in attrs})
        )
        if tag not in ("meta", "link", "input") and not (
            tag == "option" and self._open[-1].tag == "datalist"
        ):
            self._open.append(element)

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        self._open[-1].children.append(data)

    def cells(self, section):
        """For each row of a table, its cells by their headers."""
        header, *rows = self.sections[section].find("tr") or [None]
        names = [cell.text for cell in header.find("th")] if header else []
        return [dict(zip(names, row.find("td"), strict=True)) for row in rows]

    def rows(self, section):
        return [{name: cell.text for name, cell in row.items()} for row in self.cells(section)]

    @property
    def charts(self):
        return [json.loads(each.attributes["data-chart"]) for each in self.root.find(kind="chart")]
