"""Each record keeps its own id, date and kind, however the input falls into blocks."""

import os
import re
import subprocess
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pytest

from condor_ledger.classads.blocks import Block
from condor_ledger.classads.parser import Parser
from condor_ledger.ledger import writer
from condor_ledger.ledger.loads import Load
from support.ads import NOON, epoch, history, job
from support.site import COMMAND, ROOT


@pytest.mark.parametrize("sizes", [(10, 200), (64, 65), (2050, 300), (1, 2048, 1, 70)], ids=str)
def test_a_long_block_does_not_overtake_a_short_one(sizes):
    ads = [job(n, end=NOON + n) for n in range(sum(sizes))]
    texts = (history(*ads[sum(sizes[:n]) :][:size]) for n, size in enumerate(sizes))
    records = pa.concat_tables(Parser().parse(Block(text.encode(), "f")) for text in texts)
    load = Load.model_construct(source="ap", schedd=None, number=1, records_read=0)
    classified = writer.classify(records, "history", load, is_of_known_schedd=True)
    assert classified["global_job_id"].to_pylist() == [ad["GlobalJobId"] for ad in ads]
    assert classified["record_date"].to_pylist() == [ad["CompletionDate"] for ad in ads]


def as_earlier_releases(records, *arguments, classify=writer.classify):
    """The verdicts on the first two records came last."""
    rows = classify(records, *arguments)
    for name in ("kind", "reason", "global_job_id", "record_date", "born_date"):
        late = pa.chunked_array([*rows[name][2:].chunks, *rows[name][:2].chunks])
        rows = rows.set_column(rows.column_names.index(name), name, late)
    return rows


def test_the_manual_mends_a_load_whose_ids_were_mixed_up(site):
    site.configure('[sources.ap1]\nhistory = "history"\nepochs = "epochs"\n')
    ads = [job(n, end=NOON + 86400 * n, cores=n, Owner=f"u{n}") for n in range(1, 7)]
    site.append("history", *ads, job(7, RemoteWallClockTime=None))
    ends = {ad["CompletionDate"]: ad for ad in ads}
    site.append("epochs", *(epoch(ad, end - 3600, end, "wn1") for end, ad in ends.items()))
    with mock.patch.object(writer, "classify", as_earlier_releases):
        site.cli("run", status=1)
    for name in ("history", "epochs"):
        site.write(name, "")
    assert "'Mixed-up ids' in docs/operating.md for the load ap1:1" in " ".join(
        site.cli("verify", status=1).err.split()
    )

    manual = (ROOT / "docs/operating.md").read_text()
    script = re.search(r"(?s)### Mixed-up ids.*?```sh\n(.*?)```", manual)[1]
    path = {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    script = script.replace("ap1:7", "ap1:1")
    subprocess.run(["sh", "-c", script], cwd=site.folder, env=os.environ | path, check=True)
    found = site.by_cluster("global_job_id, epoch(ended_at), core_hours, flags")
    assert found == {
        n: (ad["GlobalJobId"], ad["CompletionDate"], n, []) for n, ad in enumerate(ads, 1)
    }
    assert site.value("select count(*) from ads where kind = 'epoch'") == 6
    assert site.rows("select kind, jobs from holes where is_open") == [("rejects", 1)]
    site.cli("verify")
