import csv

import pytest


@pytest.fixture
def campus(site):
    """`site.tables(rates=...)` writes those tables, and configures all that were written so far."""
    written, settings = {}, [""]

    def tables(more=None, **texts):
        more = settings[0] = settings[0] if more is None else more
        written.update(texts)
        for name, text in texts.items():
            site.write(f"{name}.csv", text)
        keys = "".join(f'{name} = "{name}.csv"\n' for name in written)
        site.configure(
            f'{keys}billing.currency = "EUR"\n{more}\n[sources.ap1]\nhistory = "history"\n'
        )

    def read_csv(name):
        with (site.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    site.write("history", "")
    site.tables, site.read_csv = tables, read_csv
    return site
