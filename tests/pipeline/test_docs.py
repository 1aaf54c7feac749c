"""The manual says what the product does."""

import re
import tomllib

import pytest

from condor_ledger.config.model import Config
from condor_ledger.periods import this_utc_month
from support.reference import DOCS, keys_page, views_page
from support.site import ROOT

RECIPES = dict(
    re.findall(r"(?s)### (.*?)\n.*?```sql\n(.*?)```", (DOCS / "cookbook.md").read_text())
)
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def test_the_generated_pages_are_current(demo):
    assert (DOCS / "views.md").read_text() == views_page(demo.warehouse), "run: make docs"
    assert (DOCS / "keys.md").read_text() == keys_page(), "run: make docs"


def test_each_of_the_twenty_recipes_answers(demo):
    assert len(RECIPES) == 20
    for question, query in RECIPES.items():
        rows = demo.rows(query)
        assert rows, question
        assert all(any(cell is not None for cell in row[1:]) for row in rows), question
        assert not [c for row in rows for c in row if isinstance(c, float) and not 0 <= c < 1e8], (
            question
        )


def test_the_recipes_find_what_was_planted_in_the_demo(demo):
    def firsts(question):
        return [row[0] for row in demo.rows(RECIPES[question])]

    assert firsts("Is a machine eating jobs?") == ["skx03.example.org"]
    assert firsts("Which hosts still need a score?") == ["loan01.example.org"]
    assert firsts("Where did our jobs run outside the site?") == ["PARTNER-T2"]
    assert firsts("Whose usage is booked to no VO or project?") == ["guest01"]
    assert firsts("Who leaves their cores idle?")[0].startswith("ml")
    assert firsts("Who asks for far more memory than they use?")[0].startswith(("ml", "bio"))
    busy = demo.rows(RECIPES["How busy was each hardware generation?"])
    assert len(busy) == 5
    assert all(0.2 < share < 1 for _, share in busy)


def test_the_demo_is_the_site_that_the_readme_promises(demo):
    assert "synthetic" in demo.output
    jobs, *counts = demo.row(
        "select count(*), count(distinct columns('^(schedd|ce|month|outcome)$')) from jobs "
        f"where month < '{this_utc_month()}'"
    )
    assert 29_000 < jobs < 31_000
    assert sorted(counts) == [2, 3, 3, 14]
    assert demo.value("select count(*) from unjoined_jobs") < 10
    assert demo.value("select count(ce_job_id) from queued_jobs") > 10
    assert demo.value("select count(*) from absent_hosts where host like 'skx03%'") == 1
    assert demo.rows("select distinct flag from disputed_jobs order by flag") == [
        ("disputed_wall_time",),
        ("schedd_restart",),
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_examples_are_valid(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]
    for example in re.findall(r"(?s)```toml\n(.*?)```", text):
        Config.model_validate(tomllib.loads(example))
    for path in re.findall(r"`(sql/[a-z_/]+\.(?:sql|toml))`", text):
        assert (ROOT / path).exists(), path
