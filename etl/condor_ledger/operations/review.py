"""What follows every build: the checks, and the alarms that are new."""

from dataclasses import dataclass, field

from condor_ledger.catalog.checks import check_days
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError
from condor_ledger.exports.apel.nightly import publish_changes
from condor_ledger.exports.apel.result import ApelExport
from condor_ledger.ledger.loads import Load
from condor_ledger.operations.alarms import new_alarms
from condor_ledger.operations.billing import billing_state
from condor_ledger.operations.publishing import publishing_state
from condor_ledger.operations.queues import counter_warnings
from condor_ledger.operations.unmatched import unmatched_host_patterns, unmatched_names
from condor_ledger.progress import Progress
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted
from condor_ledger.transform.build import BuildResult
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.staleness import seal_if_current


@dataclass
class Outcome:
    loads: list[Load]
    build: BuildResult
    # What newly needs attention, and what is only worth knowing.
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    published: list[ApelExport] = field(default_factory=list)


def check_build(
    config: Config, warehouse: Warehouse, loads: list[Load], built: BuildResult
) -> Outcome:
    """What the loads report, and what the checks find on the days that were built."""
    outcome = Outcome(loads, built)
    outcome.problems = [f"{ld.stream}: {error}" for ld in loads for error in ld.errors]
    outcome.problems += built.problems
    outcome.warnings = [warning for load in loads for warning in load.warnings]
    findings = built.findings
    if findings is None:
        findings = check_days(warehouse, built_manifest(warehouse), config.limits, built.days)
    for finding in findings:
        (outcome.problems if finding.is_error else outcome.warnings).append(str(finding))
    return outcome


def review(
    config: Config,
    warehouse: Warehouse,
    loads: list[Load],
    built: BuildResult,
    *,
    has_read: bool = False,
) -> Outcome:
    """Check the build, and gather the alarms that nobody has been given yet."""
    outcome = check_build(config, warehouse, loads, built)
    manifest = built_manifest(warehouse)
    if has_read or built.has_new_rules:
        outcome.warnings += unmatched_names(config, warehouse, manifest)
    if built.has_new_rules:
        outcome.warnings += unmatched_host_patterns(warehouse, manifest, Rules.read(config))
    prices = billing_state(config, warehouse, manifest)
    outcome.problems += prices.problems
    outcome.warnings += prices.unpriced
    if has_read:
        outcome.warnings += counter_warnings(config, warehouse, manifest, days=1)
    outcome.problems += new_alarms(warehouse, manifest, built.days, has_read=has_read)
    if has_read and config.apel.nightly:
        _publish(config, warehouse, outcome)
    elif built.days or built.has_new_rules:
        outcome.warnings += publishing_state(config, warehouse, manifest).problems.values()
    if has_read and config.retention.personal_months:
        _expire(config, warehouse, outcome)
    seal_if_current(config, warehouse)
    return outcome


def _expire(config: Config, warehouse: Warehouse, outcome: Outcome) -> None:
    # It is slow to import, and most runs have no use for it.
    from condor_ledger.operations.forget import expire

    if expired := expire(config, warehouse, Progress()):
        records = counted(expired.erased.records.total(), "record")
        outcome.notes.append(
            f"Erased the people in {records} that passed retention.personal_months."
        )
        outcome.problems += expired.problems


def _publish(config: Config, warehouse: Warehouse, outcome: Outcome) -> None:
    """Work that is left out is a warning, since it would otherwise fail every night's run."""
    try:
        exports = publish_changes(config, warehouse, Progress())
    except (LedgerError, OSError) as error:
        outcome.problems.append(f"Nothing more was published to APEL: {error}")
        return
    outcome.published = [export for export in exports if export.files]
    for export in exports:
        is_failure = export.is_stopped or export.is_unseen
        for text in export.problems:
            (outcome.problems if is_failure else outcome.warnings).append(
                f"APEL {export.month}: {text}"
            )
        outcome.warnings += [f"APEL {export.month}: {t}" for t in export.warnings if export.files]
