"""What each stored table is derived from, as digests. A table whose digest stands is not derived again."""

from collections import Counter

from condor_ledger.ledger.kinds import KINDS
from condor_ledger.sqlmodels.graph import BUILD, daily_tables, queue_tables, single_marts
from condor_ledger.storage.database import program_digest
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.memos import digest_of
from condor_ledger.transform.rules import Rows, Rules
from condor_ledger.transform.session import BuildSession

# In a manifest's `table_rules`: what the ledger says of the CEs, on which any day's jobs can rest.
EVERY_DAY = "every day"


def digests_of_rows(inputs: dict[str, Rows]) -> dict[str, str]:
    """A host table whose rows only moved to other lines scores as it did."""
    return {
        name: digest_of([{k: v for k, v in row.items() if k != "line"} for row in rows])
        for name, rows in inputs.items()
    }


def rule_digests(rules: Rules) -> dict[str, str]:
    return digests_of_rows(rules.rows)


def table_rules(session: BuildSession, built: Manifest) -> dict[str, str]:
    """For each table, a digest of the program and of the settings that its models read."""
    digests = rule_digests(session.rules)
    shared = [
        name for name, model in BUILD.models.items() if model.tags.get("changes") == EVERY_DAY
    ]
    of_ledger = {EVERY_DAY: digest_of([session.digest(name) for name in shared if session.has_ces])}
    program = [program_digest(), repr(session.calendar)]
    if [built.code_digest, repr(built.calendar)] == program and built.rule_digests == digests:
        return built.table_rules | of_ledger
    BUILD.parse_all()

    def of_settings(table: str, given: dict[str, str]) -> str:
        return digest_of([program, [given.get(n) for n in sorted(BUILD.upstream([table]))]])

    # A change to the host table is traced to the days that it touches.
    untraced = digests | {"host_table": ""}
    return (
        {table: of_settings(table, untraced) for table in daily_tables()}
        | {table: of_settings(table, digests) for table in single_marts()}
        | dict.fromkeys(queue_tables(), digest_of([program, digests]))
        | of_ledger
    )


def table_inputs(session: BuildSession, name: str, rules_digest: str) -> str:
    """The rules, and the kinds of file and the models that the table's tag `changes with` lists."""
    words = session.graph.models[name].columns_in("changes with")
    models = [word for word in words if word not in KINDS]
    rows = (
        [session.digest(each) for each in models] if models and session.can_have_rows(name) else []
    )
    # Files only come, unless an entry voids or rewrites them.
    entries = Counter(entry.kind for entry in session.index.entries)
    files = [session.file_counts[word] for word in words]
    return digest_of([rules_digest, files, entries["void"], entries["erase"], rows])
