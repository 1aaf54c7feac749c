"""One seeded schedule of mishaps at a site, through the product's own commands."""

import os
import re
import shutil
import time
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from io import StringIO
from itertools import count
from random import Random
from unittest import mock

from condor_ledger.errors import SourceError
from condor_ledger.ledger.streams import configured_streams
from condor_ledger.periods import add_months, months_between, this_utc_month
from condor_ledger.pipeline.distributed import extract_stream
from condor_ledger.pipeline.steps import prepare
from simulation.knowledge import Knowledge
from simulation.outside import GROUPS, Outside, Rules
from simulation.schedd import OWNERS, Schedd
from support.ads import at
from support.site import Site

HOUR, DAY = 3600, 86400
# Schedules last less than a year, so they end in the past.
START = at("2025-01-20 00:00")
_MISHAPS_AT_A_SCHEDD = {
    "jobs": 10,
    "late_job": 2,
    "rotation": 5,
    "busy_night": 2,
    "compression": 2,
    "damage": 1.5,
    "repair": 1,
    "truncation": 1.5,
    "history_lost": 0.7,
    "history_backup": 2,
    "history_restore": 1.5,
    "purge": 0.7,
    "rename": 1,
}
_EVENTS_AT_THE_SITE = {
    "nothing": 8,
    "ledger_backup": 3,
    "ledger_restore": 2,
    "void": 1.5,
    "import_": 1,
    "close": 1,
    "export": 0.3,
    "killed_run": 1.5,
    "clock_jump": 1.5,
}
# These have chances of their own, so that a seed keeps its other mishaps.
_MISHAPS_OF_THE_WAREHOUSE = {
    "nothing": 6,
    "erasure": 1.5,
    "retention": 0.4,
    "key_lost": 0.5,
    "ledger_damage": 2,
    "derived_lost": 2,
}
_DEEDS_OF_THE_ADMIN = {"nothing": 2, "edit": 4, "approve": 2, "monthly": 2, "killed_monthly": 0.7}


class Killed(BaseException):
    """No handler of the product catches this."""


@contextmanager
def dying_at(step):
    """From its `step`th change to a name on disk, the program can change none, as if it were dead."""
    steps = count(1)

    def deadly(function):
        def call(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return function(*arguments, **options)

        return call

    with suppress(Killed), ExitStack() as stack:
        for name in ("replace", "link", "unlink"):
            stack.enter_context(mock.patch.object(os, name, deadly(getattr(os, name))))
        yield


@dataclass
class Source:
    schedd: Schedd
    knowledge: Knowledge
    has_queue: bool = False
    renames: int = 0

    @property
    def name(self):
        return f"{self.schedd.name}-{self.renames}"

    @property
    def section(self):
        schedd, lines = self.schedd, [f"[sources.{self.name}]"]
        if schedd.has_history:
            lines.append(f'history = "{schedd.folder.name}/history"')
        if schedd.has_per_job_dir:
            lines.append(f'per_job_dir = "{schedd.folder.name}/per-job"')
            lines.append(f"delete_per_job_files = {str(self.knowledge.deletes_files).lower()}")
        if self.has_queue:
            lines.append(f'queue = "{schedd.folder.name}/queue"')
        return "\n".join(lines) + "\n"


class Schedule:
    def __init__(self, seed, folder, schedds, mailbox):
        self.random = random = Random(seed)
        # The queues have chances of their own, so a seed has the same mishaps with or without them.
        self._queue_random = Random(-seed)
        self._warehouse_random = Random(f"warehouse {seed}")
        self._admin_random = Random(f"admin {seed}")
        self._has_retention = False
        # Those whom the present ledger has erased, each with the time of the order.
        self.forgotten = {}
        self.site = Site(folder)
        self.now, self.clock_error = START, 0
        self.log = []
        self.rules, self.outside, self._port = Rules(), Outside(self.site, mailbox), mailbox.port
        # The core-hours of each closed month, by the model's own sum over the jobs then counted.
        self.closed = {}
        self._backup = None
        self._are_listings_sound = False
        self.sources = []
        for number in range(schedds):
            has_history, has_folder = random.choice([(1, 0), (1, 0), (1, 1), (1, 1), (0, 1)])
            schedd = Schedd(
                f"ap{number:02}",
                folder / f"spool{number}",
                has_history=bool(has_history),
                has_per_job_dir=bool(has_folder),
                most_rotations=random.randint(1, 3),
                group=number % len(GROUPS),
            )
            knowledge = Knowledge(has_folder and random.random() < 0.5)
            self.sources.append(Source(schedd, knowledge, has_queue=number % 3 == 2))
        self._configure()

    def play(self):
        # dirq names each message by the clock, and waits for it to move.
        ticks = count(step=2e-6)
        with mock.patch.object(time, "time", lambda: self.now + self.clock_error + next(ticks)):
            self._each_schedd_finishes_a_job()
            self.read()
            for _ in range(self.random.randint(3, 8)):
                self._night()
            self.clock_error = 0
            self._settle()
            doubted = [source for source in self.sources if source.knowledge.doubts]
            chance = 0.3 / len(self.sources) ** 0.5
            if recovered := [source for source in doubted if self.random.random() < chance]:
                for source in recovered:
                    source.schedd.repair()
                self.read()
                self._settle()
                for source in recovered:
                    self._recover(source)
        self.now += 60
        self._are_listings_sound = True
        self.read(builds=True)
        while self._approve():
            self.read(builds=True)

    def _settle(self):
        """A break can be bounded only by a job that came after it."""
        self._each_schedd_finishes_a_job()
        self.read()

    def _note(self, *words):
        self.log.append(" ".join([time.strftime("%m-%d %H:%M", time.gmtime(self.now)), *words]))

    def _choose(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def _configure(self):
        sections = "".join(source.section for source in self.sources)
        # Months expire by the real calendar. This many reach back to the middle of 2025.
        months = len(months_between("2025-05", this_utc_month()))
        sections += f"[retention]\npersonal_months = {months}\n" if self._has_retention else ""
        schedds = [source.schedd for source in self.sources]
        self.site.configure(self.rules.write(self.site, schedds, self._port) + sections)

    def _night(self):
        for _ in range(self.random.randint(1, 5)):
            self.now += self.random.choice([HOUR, DAY, 3 * DAY, 12 * DAY])
            for source in self.sources:
                mishap = self._choose(_MISHAPS_AT_A_SCHEDD)
                self._befall(source, mishap)
                self._note(source.schedd.name, mishap, f"({len(source.schedd.finished)} jobs)")
        if self._queue_random.random() < 0.1 and any(source.has_queue for source in self.sources):
            self.poll()
        weights = _MISHAPS_OF_THE_WAREHOUSE
        (mishap,) = self._warehouse_random.choices(list(weights), list(weights.values()))
        self._note(mishap)
        getattr(self, mishap)()
        event = self._choose(_EVENTS_AT_THE_SITE)
        self._note(event)
        getattr(self, event)()
        if event != "ledger_restore" or self.random.random() < 0.5:
            self.read(builds=self.random.random() < 0.1)
        weights = _DEEDS_OF_THE_ADMIN
        (deed,) = self._admin_random.choices(list(weights), list(weights.values()))
        self._note(deed)
        getattr(self, deed)()

    def _finish_jobs(self, schedd, jobs, late_seconds=0):
        for _ in range(jobs):
            self.now += 60
            schedd.finish_job(self.now, self.now - late_seconds, self.random.choice([1, 2, 8]))

    def _each_schedd_finishes_a_job(self):
        for source in self.sources:
            self._finish_jobs(source.schedd, 1)

    def _befall(self, source, mishap):
        schedd, random = source.schedd, self.random
        match mishap:
            case "jobs":
                self._finish_jobs(schedd, random.randint(1, 12))
            case "late_job":
                self._finish_jobs(schedd, 1, random.randint(1, 40) * DAY)
            case "rotation":
                schedd.rotate(self.now)
            case "busy_night":
                for _ in range(random.randint(2, 4)):
                    self._finish_jobs(schedd, random.randint(1, 3))
                    schedd.rotate(self.now)
            case "compression" | "damage":
                schedd.compress(random, cut_short=mishap == "damage")
            case "repair":
                schedd.repair()
            case "truncation":
                schedd.truncate(random)
            case "history_lost":
                schedd.lose_history()
            case "history_backup":
                schedd.back_up()
            case "history_restore":
                schedd.restore()
            case "purge":
                schedd.purge_per_job_files()
            case "rename":
                source.renames += 1
                if random.random() < 0.5:
                    schedd.move(schedd.folder.with_name(f"spool-{source.name}"))
                self._configure()

    def _loads_of(self, name):
        return len(list(self.site.warehouse.glob(f"ledger/loads/{name}/*.json")))

    @contextmanager
    def _reading(self):
        """The model learns only whether a load was committed, which a kill leaves to chance."""
        self.now += 60
        before = [self._loads_of(source.name) for source in self.sources]
        expected = [source.knowledge.copy() for source in self.sources]
        for source, knowledge, loads in zip(self.sources, expected, before, strict=True):
            knowledge.read(source.schedd, f"{source.name}:{loads + 1}")
        with self._listing_queues():
            yield
            for source, knowledge, loads in zip(self.sources, expected, before, strict=True):
                if self._loads_of(source.name) > loads:
                    source.knowledge = knowledge

    @contextmanager
    def _listing_queues(self):
        random, listed = self._queue_random, []
        for source in (source for source in self.sources if source.has_queue):
            # Early enough for any late job.
            source.schedd.waiting += [self.now - 42 * DAY] * random.randint(0, 8)
            is_first = not (source.schedd.folder / "queue").exists()
            mishap = random.choice([None] * 9 + ["empty", "cut"])
            mishap = None if is_first or self._are_listings_sound else mishap
            polls = self._loads_of(f"{source.name}%2Fpoll")
            listed.append((source, polls, source.schedd.list_queue(self.now, mishap)))
        yield
        for source, polls, ids in listed:
            if self._loads_of(f"{source.name}%2Fpoll") > polls:
                source.knowledge.seen |= ids

    def poll(self):
        with self._listing_queues():
            self._command("poll")

    def extract(self):
        """As the nightly DAG's first tasks do. It is much quicker than a run, which also builds."""
        books = self.site.open()
        prepare(books)
        for name in map(str, configured_streams(books.config)):
            with suppress(SourceError), redirect_stderr(StringIO()), redirect_stdout(StringIO()):
                extract_stream(books, name)

    def _command(self, *arguments):
        result = self.site.cli(*arguments, status=None)
        assert result.status in (0, 1), result.err
        self.outside.observe(was_killed=False)
        return result

    def read(self, *, builds=False):
        self._note("run" if builds else "extract")
        with self._reading():
            self._command("run") if builds else self.extract()

    def nothing(self):
        """Most nights."""

    def killed_run(self):
        with self._reading(), dying_at(self.random.randint(1, 6 * len(self.sources) + 40)):
            self.site.cli("run", status=None)
        self.outside.observe(was_killed=True)

    def edit(self):
        self._note(self.rules.edit(self._admin_random))
        self._configure()
        self.read(builds=True)

    def _approve(self):
        if is_held := "Nothing is held" not in self.site.cli("approve").out:
            self.outside.approvals += 1
            self.outside.tried["approvals"] += 1
        return is_held

    def approve(self):
        self.read(builds=True)
        self._approve()

    def _month_to_send(self):
        if not self.closed or self._admin_random.random() < 0.5:
            self.close(self._admin_random)
        return self._admin_random.choice(sorted(self.closed) or [None])

    def monthly(self):
        if month := self._month_to_send():
            self.read(builds=True)
            self._command("monthly", month)

    def killed_monthly(self):
        if month := self._month_to_send():
            self.read(builds=True)
            with dying_at(self._admin_random.randint(20, 70)):
                self.site.cli("monthly", month, status=None)
            self.outside.observe(was_killed=True)
            self._command("monthly", month)

    def clock_jump(self):
        errors = [HOUR, -HOUR, 20 * DAY, -20 * DAY, 365 * DAY, -365 * DAY]
        self.clock_error = 0 if self.clock_error else self.random.choice(errors)
        self._note(f"the clock is off by {self.clock_error / DAY:.2f} days")

    def ledger_backup(self):
        copy = self.site.folder / "backup"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.site.warehouse, copy)
        self._backup = [source.knowledge.copy() for source in self.sources], dict(self.forgotten)

    def ledger_restore(self):
        if not self._backup:
            return
        knowledge, forgotten = self._backup
        self.forgotten = dict(forgotten)
        # The manual's backup is the folder `ledger`, and needs new tables. Some sites copy all.
        part = self.random.choice(["", "ledger"])
        self._note("restoring", part or "all")
        shutil.rmtree(self.site.warehouse / part)
        shutil.copytree(self.site.folder / "backup" / part, self.site.warehouse / part)
        if part:
            shutil.rmtree(self.site.warehouse / "derived", ignore_errors=True)
        for source, earlier in zip(self.sources, knowledge, strict=True):
            source.knowledge = earlier.copy()
            if earlier.deletes_files:
                source.knowledge.doubts.add("restore")

    def void(self):
        source = self.random.choice(self.sources)
        if runs := [load for load in source.knowledge.loads if "import" not in load]:
            load_id = self.random.choice(runs)
            self._note("voiding", load_id)
            self._command("void", load_id, "--note", "a mistake", "--for-good")
            source.knowledge.void(load_id)

    def erasure(self):
        name = self._warehouse_random.choice(OWNERS)
        if not (result := self.site.cli("forget", name, "--yes", status=None)).status:
            self._note("forgot", name)
            if "erased already" not in result.out:
                self.forgotten[name] = time.time()
        assert not result.status or re.search(
            "No job has|First run: condor-ledger approve", result.err
        ), result.err

    def retention(self):
        self._has_retention = True
        self._configure()

    def key_lost(self):
        if (key := self.site.warehouse / "ledger/pseudonyms.key").exists():
            key.unlink()
            self.site.cli("verify", status=1)
            self.site.cli("forget", "--new-key", "--yes")

    def ledger_damage(self):
        """There is no backup of it. Without the record, only a build knows what the load held."""
        random = self._warehouse_random
        source = random.choice(self.sources)
        if not (loads := sorted(load for load, jobs in source.knowledge.loads.items() if jobs)):
            return
        stream, _, number = (load_id := random.choice(loads)).rpartition(":")
        if is_built := random.random() < 0.5:
            self._command("rebuild")
        files = f"{stream}/{int(number):08}-*"
        paths = sorted(self.site.warehouse.glob(f"ledger/job/{files}"))
        # A job that was written onto a torn record can be a reject, and the load's only one.
        paths = paths or sorted(self.site.warehouse.glob(f"ledger/reject/{files}"))
        if is_built and random.random() < 0.3:
            paths = [self.site.warehouse / f"ledger/loads/{stream}/{int(number):08}.json"]
        for path in paths:
            self._spoil(path)
        self._note("damaged", load_id, *(path.suffix for path in paths))
        assert f"void {load_id}" in self.site.cli("verify", status=1).err
        self._command("void", load_id)
        source.knowledge.void(load_id)

    def _spoil(self, path):
        random, content = self._warehouse_random, path.read_bytes()
        # A derived file has a second name, and a backup of the whole warehouse copies both.
        path.unlink()
        if (cut := random.randrange(max(len(content) - 1, 1))) % 3:
            path.write_bytes(content[:cut])

    def derived_lost(self):
        random, derived = self._warehouse_random, self.site.warehouse / "derived"
        paths = sorted(derived.rglob("*"))
        for path in random.sample(paths, min(len(paths), random.randint(1, 5))):
            self._note("lost", path.name.split("-")[0])
            if path.is_dir():
                shutil.rmtree(path)
            elif path.exists():
                self._spoil(path)

    def _import(self, source, jobs, files=()):
        name = f"{source.schedd.name}-import"
        self._note("importing jobs", str(jobs[0].cluster), "to", str(jobs[-1].cluster), "as", name)
        paths = [self.site.write("copies/mirror", source.schedd.text_of(jobs))]
        paths += [self.site.write(f"copies/{file}", content) for file, content in files]
        self._command("import", *paths, "--source", name)
        source.knowledge.import_(f"{name}:{self._loads_of(name)}", jobs)

    def import_(self):
        source = self.random.choice(self.sources)
        first = self.random.randrange(len(jobs := source.schedd.finished))
        self._import(source, jobs[first : self.random.randint(first + 1, len(jobs))])

    def _recover(self, source):
        """The admin finds a whole copy of everything, which settles every doubt but a tear."""
        self._import(source, source.schedd.finished, source.knowledge.damaged_files.items())
        source.knowledge.doubts &= {"tear"}

    def _some_past_month(self, random):
        return add_months(time.strftime("%Y-%m", time.gmtime(self.now)), -random.randint(1, 2))

    def close(self, random=None):
        month = self._some_past_month(random or self.random)
        if month not in self.closed and month >= "2025-01":
            self.read(builds=True)
            self._note("closing", month)
            if not self.site.cli("close", month, "--incomplete", status=None).status:
                counted = {row[0] for row in self.site.rows("select global_job_id from jobs")}
                self.closed[month] = self.core_hours(month, counted)
                self.outside.closed_under[month] = self.outside.approvals

    def export(self):
        self.read(builds=True)
        out = self.site.folder / f"export-{len(self.log)}"
        self.site.cli(
            "export", "torque", self._some_past_month(self.random), "--out", out, status=None
        )
        lines = [line for path in out.glob("2*") for line in path.read_text().splitlines()]
        assert len(set(lines)) == len(lines), "an export holds a job twice"

    def jobs_of(self, group, counted):
        schedds = (each.schedd for each in self.sources if each.schedd.group == group)
        return [job for each in schedds for job in each.finished if job.global_job_id in counted]

    def core_hours(self, month, counted, factors=None):
        """Each job ran for one hour."""
        jobs = ((group, job) for group in GROUPS for job in self.jobs_of(group, counted))
        return sum(j.cores * (factors[g] if factors else 1) for g, j in jobs if j.month == month)
