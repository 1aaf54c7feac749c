"""Reads rendered reports."""

import json
from io import BytesIO

import pytest
from pypdf import PdfReader


def by_suffix(files):
    return {name.rpartition(".")[2]: content for name, content in files.items()}


def pdf_pages(content):
    return [" ".join(page.extract_text().split()) for page in PdfReader(BytesIO(content)).pages]


@pytest.fixture
def figures_of(tmp_path):
    """Runs `report` into a new folder, and gives the site's JSON, or a funder's."""

    def read(site, *arguments, of=""):
        out = tmp_path / f"figures-{len(list(tmp_path.glob('figures-*')))}"
        site.cli("report", *arguments, "--out", out)
        (path,) = (out / of).glob("*.json")
        return json.loads(path.read_bytes())

    return read


@pytest.fixture
def files_of(tmp_path):
    """Runs `report` into a new folder, and gives the content of each file in and below it."""

    def read(site, *arguments):
        out = tmp_path / f"files-{len(list(tmp_path.glob('files-*')))}"
        site.cli("report", *arguments, "--out", out)
        return {str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()}

    return read
