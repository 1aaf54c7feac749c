import pytest

from support.ads import long_form

# The listings are from March, which would otherwise be long overdue.
CONFIGURATION = """
alerts.max_age_hours = 1e9
[benchmarks]
default = 10
[sources.ap1]
history = "history"
queue = "queue"
"""


@pytest.fixture
def polled(site):
    """A site with a queue file. `site.see(*ads)` lists those jobs, and runs."""

    def see(*ads, command="run", status=0):
        site.write("queue", long_form(*ads))
        return site.cli(command, status=status)

    site.configure(CONFIGURATION)
    site.write("history", "")
    site.see = see
    return site
