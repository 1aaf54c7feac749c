"""The command `explain`."""

from typing import TYPE_CHECKING, Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

if TYPE_CHECKING:
    pass


def explain(
    job: Annotated[
        str, typer.Argument(metavar="JOB", help="A GlobalJobId or cluster.proc, also a CE job's.")
    ],
    config: ConfigOption = None,
) -> None:
    """Show where a job came from, and the arithmetic to its HEPSPEC-hours.

    Example: condor-ledger explain 1234.0
    """
    from condor_ledger.cli.explanation import print_findings
    from condor_ledger.operations.explain import explain

    print_findings(explain(read_config(config), job))
