"""Where a job's score per core comes from."""

import classad2
import pytest

from support.ads import NOON, Raw, at, job, long_form, machine

DAY = 86400
SCORE = "hepspec_per_core, benchmark_source"
# Each machine attribute, and the score that it gives a 4-core slot of an 8-core machine.
CONVENTIONS = [
    ({"ApelSpecs": Raw("[ SI2K = 1000; HEPSPEC = 11.0; HEPscore23 = 12.5 ]")}, 12.5, "HEPscore23"),
    ({"ApelSpecs": Raw("[ hepscore = 13; HEPSPEC = 11.0 ]")}, 13, "HEPscore23"),
    ({"ApelSpecs": Raw("[ HEPscore23 = 0; SI2K = 1000; HEPSPEC = 1.1E+01 ]")}, 11, "HEPSPEC"),
    ({"ApelSpecs": Raw("[ SI2K = 2500 ]"), "HEPSPEC06": 99}, 10, "HEPSPEC"),
    ({"HEPSPEC06": 20.0, "ApelScaling": 9}, 20, "HEPSPEC"),
    ({"OurScore": "17.5", "HEPSPEC06": 99}, 17.5, "HEPSPEC"),
    ({"MJF_JOB_HS06_JOB": 60}, 15, "HEPSPEC"),
    ({"MJF_JOB_HS06_JOB": "Unknown", "MJF_MACHINE_HS06": 112}, 14, "HEPSPEC"),
    ({"MJF_JOB_HS06_JOB": 60, "MJF_JOB_ALLOCATED_CPU": 6}, 10, "HEPSPEC"),
    ({"ApelScaling": 1.5}, 15, "HEPSPEC"),
    ({"RalScaling": "0.8"}, 8, "HEPSPEC"),
    ({"ACCOUNTING_SCALE_FACTOR": 2}, 20, "HEPSPEC"),
    ({"HEPSPEC06": -1, "ApelSpecs": Raw("undefined")}, None, None),
]


def test_every_convention_reads_the_same_from_job_ads_and_machine_ads(site):
    site.configure('[benchmarks]\nreference = 10\nper_core_attributes = "OurScore"\n')
    jobs, machines, expected = [], [], {}
    for number, (attributes, score, kind) in enumerate(CONVENTIONS, start=1):
        copied = {f"MachineAttr{name}0": value for name, value in attributes.items()}
        expanded = {f"MATCH_{name}": value for name, value in attributes.items()}
        jobs += [
            job(number, cores=4, MachineAttrTotalCpus0=8, **copied),
            job(100 + number, host=f"m{number}"),
            job(200 + number, cores=4, MATCH_TotalCpus=8, **expanded),
        ]
        machines.append(machine(f"m{number}", NOON, TotalSlotCpus=4, **attributes))
        expected[number] = expected[200 + number] = (score, score and "job_ad", kind)
        expected[100 + number] = (score, score and "machine_ad", kind)
    # A second startd, which has no score, is heard just after the first.
    machines += [machine("m5", NOON + n, Name="slot1@gpu@m5.example.org") for n in (20, DAY)]
    site.load(*jobs, job(50, MATCH_EXP_MachineRalScaling="1.25"), job(51, host="m5", end=NOON + 99))
    site.cli("import", site.write("machines", long_form(*machines)))
    assert site.by_cluster(f"{SCORE}, benchmark_type") == expected | {
        50: (12.5, "job_ad", "HEPSPEC"),
        51: (20, "machine_ad", "HEPSPEC"),
    }


def test_table_then_job_ad_then_machine_ad_then_default(site):
    site.configure('[benchmarks]\ntable = "hosts.csv"\nmachine_ads = "m"\ndefault = 4\n')
    site.write("hosts.csv", "host,score\nwn1,1\n")
    site.write(
        "m",
        long_form(*(machine(f"wn{n}", NOON, HEPSPEC06=Raw("24 / TotalCpus")) for n in (1, 2, 3))),
    )
    site.cli("run")
    site.load(
        *(job(n, host=f"wn{n}", MachineAttrHEPSPEC060=2 if n < 3 else None) for n in (1, 2, 3, 4)),
        job(5, LastRemoteHost="slot1@glidein_9@far.example.net"),
        job(6, host="wn6", LastRemotePool="cm.example.net"),
        job(7, wall=0, host=None),
    )
    assert site.by_cluster("hepspec_hours, benchmark_source, unscaled_core_hours, is_offsite") == {
        1: (1, "table", 0, False),
        2: (2, "job_ad", 0, False),
        3: (3, "machine_ad", 0, False),
        4: (4, "default", 0, False),
        5: (None, None, 1, True),
        6: (None, None, 1, True),
        7: (0, None, 0, False),
    }


def test_exact_names_beat_patterns_and_longer_patterns_beat_shorter(site):
    site.configure('[benchmarks]\ntable = "hosts.csv"\n')
    site.write(
        "hosts.csv",
        "host,score,cores,valid_from,valid_to\n*,1\nwn*,2\nwn1?.example.org,3\nwn11,4\n"
        "wn12.example.org,40,8,,2026-03-09\nwn12.example.org,6,,2026-03-10,2026-03-10\n10.0.0.5,7\n",
    )
    site.load(
        *(job(n, host=host) for n, host in enumerate(("x", "wn2", "wn13", "WN11"), start=1)),
        job(5, host="wn12", end=at("2026-03-09 23:59:59")),
        job(6, host="wn12", end=at("2026-03-10 00:00")),
        job(7, LastRemoteHost="<10.0.0.5:9618?sock=a>"),
        job(8, host="wn12", end=at("2026-03-11 00:00")),
    )
    assert site.by_cluster("hepspec_per_core") == {n: n for n in range(1, 8)} | {8: 3}


def test_a_machine_ad_counts_from_when_it_was_heard_in_any_order_of_arrival(site):
    site.load(*(job(n, end=NOON + n * DAY) for n in (1, 3, 5, 7)))
    for heard, score, expected in (
        (4, 20, [20] * 4),
        (6, 30, [20, 20, 20, 30]),
        (2, 10, [10, 10, 20, 30]),
    ):
        site.cli(
            "import",
            site.write("m", long_form(machine("wn1", NOON + heard * DAY, HEPSPEC06=score))),
        )
        assert [
            score for _, score in sorted(site.by_cluster("hepspec_per_core").items())
        ] == expected
    assert site.rows("select hepspec_per_core from machines order by first_seen_at") == [
        (10,),
        (20,),
        (30,),
    ]
    site.cli("void", "import:4")
    assert site.by_cluster("hepspec_per_core") == {1: 20, 3: 20, 5: 20, 7: 30}


def test_editing_the_host_table_moves_only_its_months_and_says_by_how_much(site):
    site.configure('[benchmarks]\ntable = "hosts.csv"\n[sources.ap1]\nhistory = "history"\n')
    site.write("hosts.csv", "host,score\nwn1,10\nwn2,10\n")
    site.append("history", job(1, cores=2), job(2, host="wn2", end=at("2026-04-02 00:00")))
    site.cli("run")
    site.write("hosts.csv", "host,score\nwn2,10\nwn1,12.5\n")
    (site.folder / "history").unlink()
    result = site.cli("run", status=1)
    (moved,) = [line.split() for line in result.out.splitlines() if line.startswith("2026-")]
    assert (moved[0], moved[-3:-1]) == ("2026-03", ["25.00", "+5.00"])
    assert "build: done, 1 day" in result.err


def test_utilisation_is_work_over_installed_capacity(site):
    site.configure('[benchmarks]\ntable = "hosts.csv"\n[generations]\nOld = "wn1"\n')
    site.write("hosts.csv", "host,score,cores\nwn1,40,4\n")
    site.load(job(1, wall=6 * 3600, cores=4), job(2, host="wn2", cores=8, end=NOON + DAY))
    site.cli(
        "import",
        site.write("m", long_form(*(machine("wn2", NOON + n * DAY, HEPSPEC06=5) for n in (0, 1)))),
    )
    assert site.rows(
        "select generation, installed_core_hours, utilisation from utilisation order by host"
    ) == [
        ("Old", 192, 24 / 192),
        ("5.0 per core", 384, pytest.approx(8 / 384)),
    ]
    site.write("hosts.csv", "host,score,cores,valid_from\nwn2,160,16,2026-03-11\n")
    site.cli("rebuild", status=None)
    assert site.row("select sum(installed_core_hours) from utilisation") == (8 * 24 + 16 * 24,)


NEIGHBOURS = [
    *(
        "'HEP SPEC' = 3",
        "'HEP-SPEC' = 3",
        "'a.b' = 3",
        "'23' = 3",
        "'true' = 3",
        "'gr\u00f6\u00dfe' = 3",
    ),
    *(r"'it\'s' = 3", "'a\"b' = 3", "']' = 3", "'x; HEPSPEC = 3' = 3", "'z HEPSPEC' = 3"),
    *(
        "'run time (s)' = 3",
        'Note = "run time (s) = 3"',
        "Measured = time()",
        "Old = [ 'a b' = 1 ]",
    ),
]


@pytest.mark.parametrize("form", ["long", "json"])
def test_no_other_item_of_apel_specs_hides_the_score(site, form):
    texts = [f"[ {item}; HEPSPEC = {n + 9} ]" for n, item in enumerate(NEIGHBOURS)]
    texts += ["[ 'HEPSPEC' = 7 ]", "[ 'per host' = 96; HEPSPEC = 'per host' / 8 ]"]
    specs = dict(enumerate(map(classad2.ClassAd, texts), start=1))
    if form == "long":
        site.load(*(job(n, MachineAttrApelSpecs0=Raw(t)) for n, t in enumerate(texts, start=1)))
    else:
        ads = (classad2.ClassAd(job(n, MachineAttrApelSpecs0=ad)) for n, ad in specs.items())
        exported = site.write("ads.json", "[\n" + ",\n".join(ad.printJson() for ad in ads) + "\n]")
        site.cli("import", exported, "--source", "import")
    assert site.by_cluster("hepspec_per_core") == {n: ad.eval("HEPSPEC") for n, ad in specs.items()}


def test_a_score_that_reads_the_clock_is_none(site):
    specs = ["[ HEPSPEC = time() % 9 + 1 ]", '[ HEPSPEC = eval("CurrentTime") % 9 + 1 ]']
    site.load(*(job(n, MachineAttrApelSpecs0=Raw(text)) for n, text in enumerate(specs)))
    assert site.by_cluster("hepspec_per_core") == {0: None, 1: None}


def test_scores_and_hold_counts_that_are_expressions_are_evaluated(site):
    specs = {
        1: ("[ HEPSPEC = 920.0 / 64 ]", 14.375),
        2: ("[ HEPscore23 = Base * 12; Base = 1.25 ]", 15),
        3: ("[ Old = [ HEPSPEC = 99 ]; HEPSPEC = 11 ]", 11),
        4: ('[ Note = "; HEPSPEC = 7"; HEPSPEC = 12 ]', 12),
        5: ("[ HEPSPEC = 920.0 / Unknown ]", None),
        6: ("[ HEPSPEC = 64.0 / MachineAttrTotalCpus0 ]", 8),
    }
    ads = [
        job(n, MachineAttrApelSpecs0=Raw(text), MachineAttrTotalCpus0=8)
        for n, (text, _) in specs.items()
    ]
    site.load(
        *ads, job(7, MachineAttrHEPSPEC0=Raw("3 * 4.5"), NumHoldsByReason=Raw("[ A = 2 * 3 ]"))
    )
    scores = {n: score for n, (_, score) in specs.items()}
    assert site.by_cluster("hepspec_per_core") == scores | {7: 13.5}
    assert site.by_cluster("holds")[7] == 6
