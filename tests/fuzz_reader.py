"""Coverage-guided fuzzing of the reader, outside CI. See docs/architecture.md for the command.

With SCANNER_ONLY=1 the inputs go straight to the compiled scanner, which is far quicker. A failed
bounds check then ends the process. Otherwise no input may raise anything but a LedgerError,
or leave a planted secret in a record's text.
"""

import io
import json
import os
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["condor_ledger"]):
    from condor_ledger.classads.blocks import Block
    from condor_ledger.classads.fields import FIELDS
    from condor_ledger.classads.formats.recognition import read_blocks
    from condor_ledger.classads.formats.streams import as_utf8
    from condor_ledger.classads.parser import Parser
    from condor_ledger.classads.scanner import Scanner
    from condor_ledger.classads.secrets import Scrubber
    from condor_ledger.errors import LedgerError

from support.ads import Raw, history, job, long_form

PARSER = Parser()
SECRET_LINE = b'\nClaimId = "s3cret"\n'


SCANNED = [field for field in FIELDS if field.column in ("cluster_id", "owner", "request_cpus")]
scanner = Scanner(SCANNED, Scrubber())


def scan(data):
    global scanner
    if scanner.name_bytes > 2**22:
        scanner = Scanner(SCANNED, Scrubber())
    # The last byte chooses between records that end at banners and at given offsets.
    ends = sorted(data[-3:]) if data and data[-1] % 4 == 0 else None
    found = scanner.scan(Block(data, "f", ends=ends, previous_banner=data[-40:]))
    assert {len(column) for column in found.fields} == {len(found.outputs["ad"])}


def read(data):
    try:
        tables = [PARSER.parse(block) for block in read_blocks(as_utf8(io.BytesIO(data), "f"), "f")]
    except LedgerError:
        return
    for table in tables:
        table.validate(full=True)
        if data.count(b"s3cret") == data.count(SECRET_LINE) and b"<" not in data:
            assert not any("s3cret" in text for text in table["ad"].to_pylist())


if __name__ == "__main__":
    ads = [job(n, ClaimId="s3cret", RequestCpus=Raw("A + 1"), A=Raw("[ b = {1} ]")) for n in (1, 2)]
    xml = '<classads>\n<c>\n<a n="GlobalJobId"><s>a\\303#1.0#1</s></a><a n="L"><l><r>1</r></l></a>\n</c>\n'
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate((history(*ads), long_form(*ads), json.dumps([job()]), xml)):
            Path(corpus, str(number)).write_text(seed)
        atheris.Setup([*sys.argv, corpus], scan if os.environ.get("SCANNER_ONLY") else read)
        atheris.Fuzz()
