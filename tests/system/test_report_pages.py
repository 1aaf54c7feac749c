"""A report in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from support.ads import at, job
from support.documents import by_suffix, pdf_pages

ODD_NAMES = ["=1+1 <b>Müller</b>", "#panic() *x* $y$ {{ 7*7 }}", "<r>a & b</r>"]


PROBE = """
<iframe style="width: WIDTHpx; border: 0" srcdoc="PAGE" onload="
  const page = this.contentDocument, width = page.documentElement.clientWidth;
  const bars = [...page.querySelectorAll('.chart > svg > rect')].map(r => r.getBoundingClientRect());
  document.body.textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - width,
    bar_heights: bars.filter(bar => bar.width > 10 && bar.right <= width).map(bar => bar.height),
    names: [...page.querySelectorAll('tbody th')].map(cell => cell.textContent),
    requests: this.contentWindow.performance.getEntriesByType('resource').length,
  })"></iframe>
"""


def in_chromium(page, width, folder):
    browser = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    probe = folder / "probe.html"
    framed = PROBE.replace("WIDTH", str(width)).replace("PAGE", html.escape(page))
    probe.write_text(f'<meta charset="utf-8">{framed}', encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, f"--user-data-dir={folder / f'profile-{width}'}", probe.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.DOTALL)[1]))


def test_200_groups_on_paper_on_a_desk_and_on_a_phone(site, files_of, tmp_path):
    names = [*ODD_NAMES, "x" * 90, *(f"project-{number:03}" for number in range(196))]
    earlier = job(999, cores=sum(range(1, 201)) // 2, end=at("2026-02-10 12:00"))
    site.load(earlier, *(job(n + 1, cores=200 - n, ProjectName=p) for n, p in enumerate(names)))
    files = by_suffix(files_of(site, "2026-03"))
    pages = pdf_pages(files["pdf"])
    assert "195 others" in pages[0]
    assert [name for name in names[4:] if name not in "".join(pages)] == []
    assert not re.search(r"https?:|<script|url\(|@import", files["html"].decode())
    for width in (360, 1280):
        seen = in_chromium(files["html"].decode(), width, tmp_path)
        assert (seen["overflow"], seen["requests"]) == (0, 0)
        assert set(names) <= set(seen["names"])
        february, march = seen["bar_heights"]
        assert march == pytest.approx(2 * february, abs=0.1)
