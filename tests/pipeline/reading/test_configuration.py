"""The configuration and the host table, as editors and spreadsheets save them."""

from datetime import date

import pytest

from condor_ledger.config.loading import load_config
from condor_ledger.config.tables.host_table import read_host_table
from condor_ledger.errors import UsageError

CLEAN = {"pattern": "wn1.example.org", "score_per_core": 12.5, "cores": 8}
CLEAN |= {"benchmark_type": "HEPscore23", "valid_from": date(2026, 3, 31), "valid_to": date.max}
HEADER = "host,score,cores,type,valid_from\n"


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "wn1.example.org,100,8,HEPscore23,2026-03-31",
        "Host;Score;Cores;Type;Valid From\r\nWN1.example.org;100,0;8;hs23;31.03.2026\r\n;;;;\r\n",
        "sep=;\nhost;score;cores;type;valid-from;notes\n wn1.example.org ;1,0E+02;8,0;HS23;31/03/2026;a, b\n",
        "Our farm, 2026\n\nHOST\tSCORE\tCORES\tTYPE\tValidFrom\n\n"
        "wn1.example.org.\t100\t8\tHEPscore 23\t3/31/26\n",
        '\ufeff"host","score","cores","type","valid_from"\n'
        '"wn1.example.org","100,00","8","HEPscore23","31 Mar 2026"\n',
        (HEADER + "# old\nwn1.example.org\u00a0,100,8,HEPscore23,2026-03-31 00:00:00\n").encode(
            "utf-16"
        ),
        ("Größe\n" + HEADER + 'wn1.example.org,100,8,HEPscore23,"March 31, 2026"\n').encode(
            "cp1252"
        ),
        HEADER + "wn1.example.org,100,8,HEPscore23,46112\n",
        HEADER.replace("\n", "\r") + "wn1.example.org,100,8,HEPscore23,20260331\r",
    ],
    ids=range(9),
)
def test_a_spreadsheets_host_table_gives_the_clean_row(site, content):
    (row,) = read_host_table(site.write("hosts.csv", content), "HEPSPEC")
    assert row == CLEAN | {"line": row["line"], "cpu_model": None, "gpu_model": None}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            HEADER + "a,1,,,03/04/2026",
            "line 2: valid_from '03/04/2026' is ambiguous. Write 2026-03-04 or 2026-04-03",
        ),
        (HEADER + "a,1,,,2026-02-30", "line 2: valid_from '2026-02-30' is not a day"),
        (
            HEADER + "a,1\n\nA,2,,,2026-01-01",
            "line 4: a also stands on line 2, and the two overlap",
        ),
        (HEADER + "a,0", "line 2: score is 0"),
        (HEADER + "a,", "line 2: score, cores and gpu_model are empty"),
        (HEADER + "a,fast", "line 2: score 'fast' is not a number"),
        (HEADER + "a,inf", "line 2: score 'inf' is not a number"),
        (HEADER + "a,1,,SPECint", "line 2: type 'SPECint' is no known benchmark"),
        (HEADER + 'a,"2,972",256', "line 2: score '2,972' can be read two ways"),
        ("host;score;cores\na;2.972;256", "line 2: score '2.972' can be read two ways"),
        ("host,score\na,12,5", "line 2: the row has more cells than the header"),
        (HEADER + "a,12,5,,,", "line 2: the row has more cells than the header"),
        ("host,score,core\na,1,8", "line 1: unknown column 'core'. Did you mean cores?"),
        ("host,score,ncpus\na,160,16", "unknown column 'ncpus'. Did you mean cores?"),
        ("host,score,start\na,16,2027-01-01", "Did you mean valid_from?"),
        (HEADER + "a,160,#N/A", "cores '#N/A' is a spreadsheet's error"),
        (HEADER + "wn[01-16],20", "matches one character"),
        (
            "machine,hepspec\na,1",
            "no header row with the columns that it needs: host or cpu_model; score or",
        ),
        (b"\x7fELF\x00", "Save the host table as CSV"),
    ],
    ids=range(19),
)
def test_what_is_ambiguous_is_refused_with_its_line(site, content, message):
    with pytest.raises(UsageError) as refusal:
        read_host_table(site.write("hosts.csv", content), "HEPSPEC")
    assert message in str(refusal.value)


def test_utf_8_is_never_taken_for_another_encoding(site):
    assert load_config(site.write("c.toml", f'site = "{"ÄÖÜ" * 50}"')).site == "ÄÖÜ" * 50


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_configuration_saved_on_windows_loads(site, encoding):
    path = site.write("a b/c.toml", 'site = "Zürich"\r\nwarehouse = "w"\r\n'.encode(encoding))
    config = load_config(path)
    assert (config.site, config.warehouse) == ("Zürich", path.parent / "w")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[sources.a]\nhistroy = "h"', "unknown key sources.a.histroy. Did you mean history?"),
        ('[source.a]\nhistory = "h"', "unknown key source. Did you mean sources?"),
        ('[benchmarks]\nsite = "S"', "Move site above the file's first [section]"),
        ('drop_attributes = "*Cpus*"\n[sources.a]\nhistory = "h"', "which billing needs"),
        ("[sources.a]", "sources.a: it names no input"),
        ('[sources.a]\nhistory = "h"\nroutes_to = "x"', 'add kind = "ce"'),
        (
            '[sources.a]\ncollector = "c"\ntimeout = 0',
            "sources.a.timeout: Input should be greater than 0",
        ),
        ('[sources."a/b"]\nhistory = "h"', "a source's name is"),
        ("site = \u201cS\u201d", "curly quotes"),
        ('site = "S"', "names no source"),
        (
            '[benchmarks]\ntable = "gone.csv"\n[sources.a]\nhistory = "h"',
            "gone.csv: cannot read the host table",
        ),
        (
            'vo_map = "condor-ledger.toml"\n[sources.a]\nhistory = "h"',
            "line 2: expected three fields",
        ),
        (
            '[columns]\nowner = "Owner"\n[sources.a]\nhistory = "h"',
            "jobs has a column owner already",
        ),
    ],
    ids=range(13),
)
def test_a_wrong_configuration_changes_nothing_and_names_the_key(site, text, message):
    site.configure(text)
    assert message in site.cli("run", status=2).err
    assert not site.warehouse.exists()


def test_the_configuration_is_found_by_option_then_variable_then_folder(site, monkeypatch):
    for name in ("option", "variable"):
        site.write(f"{name}.toml", f'site = "{name}"')
    site.configure('site = "folder"')
    monkeypatch.chdir(site.folder)
    assert load_config().site == "folder"
    monkeypatch.setenv("CONDOR_LEDGER_CONFIG", "variable.toml")
    assert load_config().site == "variable"
    assert load_config(site.folder / "option.toml").site == "option"
