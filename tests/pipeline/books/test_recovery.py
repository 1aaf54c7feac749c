"""`ledger/` alone always rebuilds, and no state is without a way on."""

import shutil

import pytest

from support.ads import NOON, at, job
from support.decoding import files_with
from support.site import ROOT, Site

APRIL = at("2026-04-10 12:00")
ONE_SOURCE = 'sources.ap.history = "history"\n'
OPEN_HOLES = "select hole_id, jobs, first_month, last_month from holes where is_open"


def restore(site):
    for path in site.warehouse.iterdir():
        if path.name != "ledger":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


def test_a_warehouse_of_the_second_release_restores(tmp_path):
    """Never write tests/data/format-2-erased again. Commit 310a17a wrote it.

    It has polls, and March and April are closed, mailed and published. Each has a grid job of 8
    core-hours. Project bio has 1 in March, a late one of 1 there, 4 in April and 1 in May. The score
    is 10 and the rate 2. The owner of two of March's jobs was forgotten before May's job came.
    """
    old = Site(shutil.copytree(ROOT / "tests/data/format-2-erased", tmp_path / "site"))
    figures = {
        "select month, sum(hepspec_hours), sum(is_erased::int) from jobs group by 1 order by 1": [
            *(("2026-03", 100, 2), ("2026-04", 120, 0), ("2026-05", 10, 0))
        ],
        "select month, core_hours from closings order by 1": [("2026-03", 9), ("2026-04", 12)],
        "select month, reported_in, core_hours from adjustments": [("2026-03", "2026-04", 1)],
        "select sum(amount) from closed_charges": [(2 * (9 + 12),)],
        "select sum(hepspec_hours) from apel_published": [(160,)],
        "select core_hours from queued_jobs": [(4,)],
        "select hole_id from holes where kind != 'unread_source'": [],
    }
    assert {query: old.rows(query) for query in figures} == figures
    restore(old)
    old.cli("rebuild")
    old.cli("verify")
    old.cli("import", "history")
    assert {query: old.rows(query) for query in figures} == figures
    assert files_with("zorro", old.warehouse) == []
    assert "went to pi@example.org before" in old.cli("monthly", "2026-04").out


@pytest.fixture(scope="module")
def erased_once(tmp_path_factory):
    """Bob was forgotten, and one more load has come since."""
    site = Site(tmp_path_factory.mktemp("erased") / "site")
    site.configure(ONE_SOURCE)
    site.append("history", job(1), job(2, Owner="bob"))
    site.cli("run")
    site.cli("forget", "bob", "--yes")
    site.append("history", job(3, end=APRIL))
    site.cli("run")
    return site


@pytest.fixture
def erased(erased_once, tmp_path):
    return erased_once.copy(tmp_path)


@pytest.mark.parametrize(
    ("command", "mishap"),
    [
        ("rebuild", restore),
        ("run", restore),
        ("run", lambda site: site.write("warehouse/derived/manifest.json", '{"days": {"20')),
        ("run", lambda site: min(site.warehouse.glob("derived/parts/jobs/*/*")).unlink()),
        ("rebuild", lambda site: [flip(path) for path in site.warehouse.glob("derived/**/*.*")]),
    ],
)
def test_the_tables_come_back_after_an_erasure(erased, command, mishap):
    mishap(erased)
    erased.cli(command)
    assert erased.by_cluster("is_erased") == {1: False, 2: True, 3: False}
    assert erased.value("select count(*) from ads where ad like '%bob%'") == 0


def test_a_rate_on_a_new_column_of_the_site_stops_no_build_after_an_erasure(erased):
    erased.write("rates.csv", "resource,rate,condition\ncore_hours,1,\ncore_hours,3,tier = 2\n")
    column = 'columns.tier = {attribute = "Tier", type = "integer"}\n'
    erased.configure(f'{ONE_SOURCE}{column}rates = "rates.csv"\nbilling.currency = "EUR"\n')
    erased.append("history", job(4, end=APRIL + 60, Tier=2))
    erased.cli("run", status=None)
    april = "select sum(amount) from charges where month = '2026-04'"
    assert erased.value(april) == 1 + 3
    restore(erased)
    erased.cli("rebuild", status=None)
    assert erased.value(april) == 1 + 3


def test_a_lost_key_fails_verify_and_a_new_one_brings_nobody_back(erased):
    (bob,) = erased.row("select owner from jobs where cluster_id = 2")
    assert "No key is lost" in erased.cli("forget", "--new-key", "--yes", status=2).err
    (erased.warehouse / "ledger/pseudonyms.key").unlink()
    assert "forget --new-key" in erased.cli("verify", status=1).err
    assert "forget --new-key" in erased.cli("status", status=1).out
    erased.cli("forget", "--new-key", "--yes")
    erased.cli("status")

    # Both known jobs again, an old one that may be anyone's, and one from after the erasure.
    later = job(5, end=2**31 - 9000, Owner="carol")
    erased.load(job(1), job(2, Owner="bob"), job(4, Owner="bob"), later)
    owners = erased.by_cluster("owner")
    assert owners.pop(4).startswith("erased-")
    assert owners == {1: "alice", 2: bob, 3: "alice", 5: "carol"}
    assert files_with("bob", erased.warehouse) == []
    restore(erased)
    erased.cli("rebuild")
    assert erased.value("select count(*) from jobs") == 5


def test_a_new_key_spares_stored_jobs_though_the_tables_went_with_the_old_one(erased):
    restore(erased)
    (erased.warehouse / "ledger/pseudonyms.key").unlink()
    erased.append("history", job(4, Owner="bob", end=APRIL + 60))
    erased.cli("run", status=1)
    erased.cli("forget", "--new-key", "--yes")
    assert erased.by_cluster("is_erased") == {1: False, 2: True, 3: False, 4: True}


def test_a_void_that_waited_for_a_new_key_is_not_blamed_on_the_erasure(erased):
    (erased.warehouse / "ledger/pseudonyms.key").unlink()
    flip(erased.warehouse / "ledger/job/ap/00000002-0001.parquet")
    assert "forget --new-key" in erased.cli("void", "ap:2", status=1).err
    erased.cli("forget", "--new-key", "--yes")
    assert erased.rows(OPEN_HOLES) == [("ap:2:voided", 1, "2026-04", "2026-04")]


@pytest.fixture(scope="module")
def with_an_old_backup(tmp_path_factory):
    """March was closed, the ledger was copied, and then Bob was forgotten."""
    site = Site(tmp_path_factory.mktemp("old-backup") / "site")
    site.configure(ONE_SOURCE)
    site.append("history", job(1, Args="for bob"), job(2, Owner="bob"), job(3, end=APRIL))
    site.cli("run")
    site.cli("close", "2026-03")
    shutil.copytree(site.warehouse / "ledger", site.folder / "backup")
    site.cli("forget", "bob", "--yes")
    return site


@pytest.mark.parametrize("has_tables", [True, False])
def test_a_backup_from_before_an_erasure_is_erased_again(with_an_old_backup, tmp_path, has_tables):
    site = with_an_old_backup.copy(tmp_path)
    owners = site.by_cluster("owner")
    shutil.copytree(site.folder / "backup", site.warehouse / "ledger", dirs_exist_ok=True)
    if not has_tables:
        restore(site)
    complaint = site.cli("verify", status=1).err
    assert "condor-ledger rebuild" in complaint
    assert "void" not in complaint
    site.cli("rebuild")
    site.cli("verify")
    assert site.by_cluster("owner") == owners
    assert files_with("bob", site.warehouse) == []


def test_an_entry_from_before_an_erasure_can_be_voided(with_an_old_backup, tmp_path):
    site = with_an_old_backup.copy(tmp_path)
    for name in ("entries", "attachments"):
        shutil.copytree(
            site.folder / "backup" / name, site.warehouse / "ledger" / name, dirs_exist_ok=True
        )
    assert "condor-ledger void entry/3" in site.cli("verify", status=1).err
    site.cli("void", "entry/3", status=1)
    site.cli("approve")
    site.cli("verify")
    assert files_with("bob", site.warehouse / "ledger") == []
    assert site.rows("select month from closings") == [("2026-03",)]


def void_entry(site, subject):
    (path,) = (
        p for p in site.warehouse.glob("ledger/entries/*") if f'"{subject}"' in p.read_text()
    )
    flip(path)
    site.cli("void", f"entry/{int(path.stem)}", status=None)


def test_losing_the_record_of_an_erasure_spares_the_names_next_holder(erased):
    erased.load(job(4, Owner="bob", end=2**31 - 9000))
    void_entry(erased, "carried out")
    assert erased.by_cluster("is_erased") == {1: False, 2: True, 3: False, 4: False}


def test_a_person_whose_order_was_lost_can_be_forgotten_again(erased):
    void_entry(erased, "a person")
    erased.cli("forget", "bob", "--yes")
    erased.load(job(2, Owner="bob"))
    assert files_with("bob", erased.warehouse) == []


def test_an_ad_that_is_stored_under_a_name_and_its_pseudonym_is_one_job(erased):
    void_entry(erased, "a person")
    erased.load(job(2, Owner="bob"))
    assert erased.row("select count(*), sum(core_hours) from jobs") == (3, 3)


def test_a_lost_entry_does_not_let_an_old_backup_undo_an_erasure(with_an_old_backup, tmp_path):
    site = with_an_old_backup.copy(tmp_path)
    void_entry(site, "2026-03")
    for name in ("loads", "job"):
        shutil.copytree(
            site.folder / "backup" / name, site.warehouse / "ledger" / name, dirs_exist_ok=True
        )
    site.cli("rebuild", status=None)
    assert files_with("bob", site.warehouse / "ledger") == []


@pytest.fixture(scope="module")
def two_months(tmp_path_factory):
    """One load has three jobs of March and two of April. A second has one more."""
    site = Site(tmp_path_factory.mktemp("two-months") / "site")
    site.configure(ONE_SOURCE)
    site.append("history", *JOBS[:5])
    site.cli("run")
    site.append("history", JOBS[5])
    site.cli("run")
    return site


JOBS = [job(n, end=(NOON if n <= 3 else APRIL) + 60 * n) for n in range(1, 7)]
FILE, RECORD = "ledger/job/ap/00000001-0001.parquet", "ledger/loads/ap/00000001.json"


@pytest.mark.parametrize(
    ("path", "mishap", "has_tables", "lost", "holes"),
    [
        (FILE, flip, True, 0, []),
        (FILE, flip, False, 0, []),
        (RECORD, flip, True, 0, []),
        (FILE, lambda path: path.unlink(), True, 2, [("ap:1:voided", 2, "2026-03", "2026-03")]),
        # Without tables, only the file's own months are known.
        (FILE, flip, False, 2, [("ap:1:voided", 2, "2026-03", "2026-04")]),
    ],
)
def test_damage_without_a_backup_is_set_aside_and_read_again(
    two_months, tmp_path, path, mishap, has_tables, lost, holes
):
    site = two_months.copy(tmp_path)
    mishap(site.warehouse / path)
    if not has_tables:
        restore(site)
    assert "condor-ledger void ap:1" in site.cli("rebuild", status=1).err
    assert "condor-ledger void ap:1" in site.cli("status", status=1).out
    site.cli("void", "ap:1", "--note", "a bad disk")
    (site.folder / "history").unlink()
    # A late job must not pass for one that is found again.
    site.append("history", *JOBS[lost:], job(7, end=NOON + 150))
    site.cli("run", status=1 if holes else 0)
    assert sorted(site.by_cluster("1")) == list(range(lost + 1, 8))
    found = site.rows(OPEN_HOLES)
    if not has_tables and holes:
        # By number alone it does, but not for the first job of the file.
        assert found == [(holes[0][0], 1, *holes[0][2:])]
    else:
        assert found == holes
    site.cli("verify")
    if holes:
        site.load(*JOBS[:lost])
        assert site.rows(OPEN_HOLES) == []


def test_a_record_that_nothing_can_stand_in_for_leaves_a_hole_of_unknown_size(two_months, tmp_path):
    site = two_months.copy(tmp_path)
    (site.warehouse / RECORD).unlink()
    restore(site)
    assert "unknown number of jobs" in site.cli("void", "ap:1").err
    site.cli("run", status=1)
    assert site.value("select count(*) from jobs") == 6
    site.cli("resolve", "ap:1:voided", "--note", "the history still held all")
    site.cli("status")


def test_the_sound_files_of_a_damaged_load_stay(site):
    site.configure('sources.ap = {history = "history", hook_dir = "hooks"}\n')
    site.append("history", job(1))
    site.write("hooks/1.ad", "not an ad")
    site.cli("run")
    (site.folder / "history").write_text("")
    flip(min(site.warehouse.glob("ledger/reject/*/*")))
    site.cli("void", "ap:1")
    assert site.value("select count(*) from jobs") == 1
    assert len(list(site.warehouse.glob("set-aside/reject/*/*"))) == 1


def test_forget_orders_nothing_while_a_file_is_damaged(two_months, tmp_path):
    site = two_months.copy(tmp_path)
    flip(site.warehouse / FILE)
    assert "void ap:1" in site.cli("forget", "alice", "--yes", status=1).err
    assert not any("erase" in each.read_text() for each in site.warehouse.glob("ledger/entries/*"))
    site.cli("sql", "from jobs")
    site.cli("void", "ap:1")
    site.cli("run")
    # What was set aside cannot be rewritten, so it goes.
    site.cli("forget", "alice", "--yes")
    assert files_with("alice", site.warehouse) == []


def test_a_damaged_closing_is_set_aside_and_comes_back_from_the_copy(two_months, tmp_path):
    site = two_months.copy(tmp_path)
    site.cli("close", "2026-03")
    closings = site.rows("from closings")
    assert "is sound" in site.cli("void", "entry/3", status=2).err
    flip(site.warehouse / "ledger/attachments/00000003-jobs.parquet")
    assert "condor-ledger void entry/3" in site.cli("verify", status=1).err
    site.cli("void", "entry/3", status=1)
    assert site.rows("from closings") == []
    site.cli("verify")
    site.cli("approve")
    assert site.rows("from closings") == closings


def test_damaged_rules_are_set_aside_and_a_change_is_still_held(two_months, tmp_path):
    site = two_months.copy(tmp_path)
    site.cli("close", "2026-03")
    flip(site.warehouse / "ledger/attachments/00000001-rules.json")
    assert "condor-ledger void entry/1" in site.cli("verify", status=1).err
    site.configure(site.config.read_text() + '[[mapping]]\nvo = "other"\n')
    site.cli("void", "entry/1", status=None)
    assert "moves settled months" in site.approved("run").err
    site.cli("verify")


def test_a_damaged_format_stamp_names_the_line_that_mends_it(two_months, tmp_path):
    site = two_months.copy(tmp_path)
    site.write("warehouse/ledger/format.json", "")
    assert """echo '{"format": 3}' > """ in site.cli("run", status=1).err
