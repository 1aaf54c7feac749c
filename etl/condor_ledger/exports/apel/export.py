"""Publishes a month to APEL by handing messages to SSM. Nothing is sent from here."""

import os
import re
from contextlib import ExitStack
from pathlib import Path

from condor_ledger.books import Books
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.exports.apel.formats import ERASED, JOBS
from condor_ledger.exports.apel.outbox import Outbox, holds_dirq
from condor_ledger.exports.apel.published_keys import PublishedKeys
from condor_ledger.exports.apel.record_builder import RecordBuilder
from condor_ledger.exports.apel.result import ApelExport
from condor_ledger.exports.apel.spool import judge_layout
from condor_ledger.exports.holes import declare_holes
from condor_ledger.exports.month import Month
from condor_ledger.progress import Progress
from condor_ledger.text import counted
from condor_ledger.transform.publications import show_publications
from condor_ledger.transform.staleness import remember_if_current

_NOUNS = {
    "summaries": "summary record",
    "jobs": "job record",
    "sync": "sync record",
    ERASED: "erased person's record",
}


def export_apel(
    books: Books,
    name: str,
    out_dir: Path | None = None,
    *,
    is_dry_run: bool = False,
    is_trial: bool = False,
) -> ApelExport:
    """Write the month's messages as `[apel]` says, by default into its outgoing folder.

    A dry run writes nothing. A trial writes messages for comparison, and is not remembered.
    """
    export = publish_month(books, name, out_dir, is_dry_run=is_dry_run, is_trial=is_trial)
    if export.files and not is_trial:
        show_publications(books.warehouse)
        remember_if_current(books.config, books.warehouse)
    return export


def compare_with_published(month: Month) -> ApelExport:
    """The month's records against the server's, without any verdict."""
    export, published = ApelExport(month.name), PublishedKeys(month)
    with published.queries:
        RecordBuilder(month, published, export, None).make(Progress().task("APEL records", "jobs"))
    export.word_coverage()
    _word_faults(export)
    return export


def publish_month(
    books: Books,
    name: str,
    out_dir: Path | None = None,
    *,
    is_dry_run: bool = False,
    is_trial: bool = False,
    is_nightly: bool = False,
    resends: bool = True,
) -> ApelExport:
    """Without `resends`, a month that the server holds as it is gets no message."""
    config = books.config
    check_names(config)
    month = Month.open(books, name)
    folder = None if is_dry_run else _folder_for(month, out_dir, is_trial=is_trial)
    outbox = Outbox(folder, month) if folder else None
    export = ApelExport(month.name)
    with ExitStack() as stack:
        if outbox:
            stack.enter_context(month.warehouse.lock("publish"))
            # A build may have finished during the wait, and an older one must not publish last.
            month = Month.open(books, name)
            stack.enter_context(outbox.staging())
        # A run has its own alarm for each hole.
        if not is_nightly:
            declare_holes(month, export)
        published = PublishedKeys(month)
        stack.enter_context(published.queries)
        if published.was_interrupted:
            export.warnings.append(
                f"The last export of {month.name} was interrupted or lost in a restore, and may "
                "have handed over only some of its messages. A complete export replaces them."
            )
        task = books.progress.task("APEL records", "jobs")
        RecordBuilder(month, published, export, outbox).make(task)
        export.word_coverage()
        _word_faults(export)
        may_publish = _judge_old_keys(config, export, is_trial=is_trial)
        may_publish &= _judge_corrected_jobs(config, export, is_trial=is_trial)
        if not (export.totals or is_nightly):
            export.problems.append(
                f"{month.name} has no jobs to publish. Check the month, and what was left out."
            )
        export.is_stopped = not may_publish
        is_due = may_publish and (resends or export.has_changes)
        if folder and outbox and is_due and (outbox.staged or export.old_keys):
            if not is_trial:
                judge_layout(config.apel, folder, export)
                stack.enter_context(published.publishing(_details(config, export, folder)))
            is_dirq = config.apel.layout_in(folder) == "dirq"
            export.files = outbox.hand_over_dirq() if is_dirq else outbox.hand_over_flat()
    return export


def check_names(config: Config) -> None:
    if not config.site.strip():
        raise UsageError(
            'APEL needs the site\'s name. Put site = "NAME", as GOCDB has it, at the top of '
            f"{config.file or 'condor-ledger.toml'}."
        )
    names = {"site": config.site}
    for number, rule in enumerate(config.apel.grid_jobs, start=1):
        names[f"apel.grid_jobs.{number}.submit_host"] = rule.submit_host
    for name, source in config.sources.items():
        if source.submit_host is not None:
            names[f"sources.{name}.submit_host"] = source.submit_host
            if source.kind != "ce":
                raise UsageError(
                    f"{config.file}: submit_host describes a CE, and {name} is none. "
                    'Move it to the source with kind = "ce" that routes there.'
                )
    for key, value in names.items():
        is_plain = re.fullmatch(r"[!-~]([ -~]{0,253}[!-~])?", value) and "%%" not in value
        if not is_plain or value.lower() in ("none", "null"):
            raise UsageError(
                f"{config.file}: APEL cannot take {key} = {value!r}. "
                "Use the name that GOCDB has: up to 255 ASCII characters, without %%."
            )


def _folder_for(month: Month, out_dir: Path | None, *, is_trial: bool) -> Path:
    settings = month.config.apel
    if not (chosen := out_dir or settings.outgoing):
        raise UsageError("Name a folder for the messages with --out, or set apel.outgoing.")
    folder = month.check_folder(chosen)
    if is_trial and settings.outgoing and folder == settings.outgoing.resolve():
        raise UsageError(f"A trial in {folder} would be sent. Name another folder with --out.")
    if settings.layout_in(folder) == "flat" and holds_dirq(folder):
        raise UsageError(
            f"{folder} holds a dirq, where ssmsend would never see flat files. "
            "Add --layout dirq, or name another folder."
        )
    return folder


def _word_faults(export: ApelExport) -> None:
    for fault, found in export.faults.items():
        export.left_out[fault] = (
            f"Left out: {counted(found.records, 'record')} with {found.hepspec_hours:,.2f} "
            f"HEPSPEC-hours that APEL cannot take, because {fault}. One is {found.example_keys[0]}. "
            "Summaries have wider limits than job records; to look into a job, use: "
            "condor-ledger explain JOB"
        )
        export.problems.append(export.left_out[fault])


def _judge_old_keys(config: Config, export: ApelExport, *, is_trial: bool) -> bool:
    """Say what becomes of published keys that no record replaces. Returns whether to go on."""
    policy = config.apel.old_key_policy
    may_publish = True
    for name, old in export.old_keys.items():
        subject = f"{counted(old.records, _NOUNS[name])} published earlier"
        if name != "sync":
            subject += f", with {old.hepspec_hours:,.2f} HEPSPEC-hours"
        examples = "".join(f"\n  {key}" for key in old.example_keys)
        if old.records > len(old.example_keys):
            examples += f"\n  and {old.records - len(old.example_keys):,} more"
        if policy == "forget":
            export.warnings.append(f"Old keys taken as gone from the server: {subject}.{examples}")
        elif policy == "zero" and name not in (JOBS.name, ERASED):
            export.warnings.append(f"Old keys replaced with zeros: {subject}.{examples}")
        elif is_trial:
            export.warnings.append(f"Old keys would double-count if this were sent: {subject}.")
        else:
            may_publish = False
            remedy = (
                "Ask APEL support to delete them, then add --old-keys forget."
                if name in (JOBS.name, ERASED)
                else "Agree the correction with APEL support, then add --old-keys zero."
            )
            export.problems.append(
                f"Old keys would stay on the server and double-count: {subject}.{examples}\n"
                f"That stops the export. {remedy} If they were never sent, add --old-keys forget."
            )
    return may_publish


def _judge_corrected_jobs(config: Config, export: ApelExport, *, is_trial: bool) -> bool:
    """The server sums job records by VO, score and more, and never deletes such a sum."""
    if not export.corrected_jobs:
        return True
    change = (
        f"This changes {counted(export.corrected_jobs, 'job record')} published earlier. "
        "The server can keep its summary of the old values, and double-count."
    )
    if is_trial or config.apel.old_keys == "forget":
        export.warnings.append(change)
        return True
    export.problems.append(
        f"{change} That stops the export. Ask APEL support to clear the month, "
        "then add --old-keys forget."
    )
    return False


def _details(config: Config, export: ApelExport, folder: Path) -> dict[str, object]:
    return config.apel.model_dump(exclude={"outgoing", "ssm_config"}) | {
        "site": config.site,
        "flagged_keys": config.apel.flagged_keys,
        "folder": str(folder),
        "relative_folder": os.path.relpath(folder, config.warehouse),
        "layout": config.apel.layout_in(folder),
        "messages": export.messages,
        "jobs": export.total.jobs,
        "hepspec_hours": export.total.hepspec_hours,
        "problems": len(export.problems),
    }
