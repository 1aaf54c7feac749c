"""Show where a job came from, and the arithmetic to its HEPSPEC-hours.

Example: condor-ledger explain 1234.0
"""

from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import cell_text, print_table, say, warn
from condor_ledger.reports.explanation import Explanation, Matches, explain
from condor_ledger.sqlmodels.session import Row
from condor_ledger.text import counted


def _figure(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")


def _facts(row: Row, names: str) -> None:
    for name in names.split():
        if row[name] not in (None, []):
            say(f"  {name:<22}{cell_text(row[name])}")


def _score_origin(run: Row, host_scores: list[Row]) -> str:
    origin, day = run["benchmark_origin"], run["run_day"]
    if run["benchmark_source"] == "table":
        line = next(
            row["line"]
            for row in host_scores
            if origin in (row["pattern"], row["cpu_model"])
            and (row["valid_from"] or day) <= day <= (row["valid_to"] or day)
        )
        return f"the host table, line {line} ({origin})"
    return {
        "job_ad": f"{origin}, as the schedd copied it into the job ad",
        "machine_ad": f"{origin} in the host's stored machine ad",
        "default": "the configured default",
    }[run["benchmark_source"]]


def _print_run(run: Row, host_scores: list[Row]) -> None:
    where = (run["host"] or "an unknown host") + (f" at {run['site']}" if run["site"] else "")
    say(f"  {run['run_number']}. {where}, ended {cell_text(run['ended_at'])}, {run['outcome']}")
    hardware = [run["cpu_model"], run["gpus"] and f"{run['gpus']} x {run['gpu_model'] or 'GPU'}"]
    hardware.append(run["memory_mib"] and f"{_figure(run['memory_mib'])} MiB")
    if any(hardware):
        say(f"     {'; '.join(filter(None, hardware))}")
    usage = f"{_figure(run['wall_seconds'])} s x {counted(run['cores'], 'core')}"
    if run["benchmark_source"] is None:
        say(f"     no score: {usage} / 3600 = {_figure(run['core_hours'])} unscaled core-hours")
    else:
        score = _figure(run["hepspec_per_core"])
        origin = _score_origin(run, host_scores)
        say(
            f"     {score} {run['benchmark_type']} per core, from {run['benchmark_source']}: {origin}"
        )
        say(f"     {usage} x {score} / 3600 = {_figure(run['hepspec_hours'])} HEPSPEC-hours")
    if run["is_estimated"]:
        say("     estimated: its records do not prove all of this time, or where it was spent")


def _print_ce_job(ce_job: Row) -> None:
    _facts(ce_job, "ce owner status queued_at ended_at routed_to_job_id fqan user_dn token_issuer")


def _print_disputes(title: str, rows: list[Row]) -> None:
    if rows:
        say(f"\n{title}", "bold")
    for row in rows:
        stake = _figure(row["core_hours_at_stake"])
        say(f"  {row['flag']}: {row['attribute']} says {row['claim']}")
        say(f"     evidence: {row['evidence']}")
        say(f"     billed:   {row['billed']}, with {stake} core-hours at stake")


def _print_job(found: Explanation) -> None:
    job = found.job
    say(f"Job {job['global_job_id']}", "bold")
    _facts(
        job, "owner accounting_group project vo fqan universe status outcome exit_code exit_signal"
    )
    _facts(job, "queued_at started_at ended_at month wall_seconds cpu_seconds cores gpus flags")
    say("\nLoads", "bold")
    winning = {job["ad_hash"], found.ce_job["ad_hash"] if found.ce_job else None} - {None}
    print_table(
        ["Load", "Input", "Record", "Counts", "From"],
        [
            [
                c["load_id"],
                c["input"],
                c["kind"],
                "yes" if c["ad_hash"] in winning else "",
                c["origin"],
            ]
            for c in found.copies
        ],
    )
    if found.ce_job:
        say(f"\nCE job {found.ce_job['global_job_id']}", "bold")
        _print_ce_job(found.ce_job)
    elif job["routed_from_job_id"]:
        say(
            f"\nRouted from {job['routed_from_job_id']} on {job['ce'] or 'an unknown CE'}; "
            "no CE ad is joined."
        )
    _print_disputes("Disputes", [row for row in found.disputes if not row["is_correction"]])
    _print_disputes("Corrections", [row for row in found.disputes if row["is_correction"]])
    say("\nRuns", "bold")
    for run in found.runs:
        _print_run(run, found.host_scores)
    if not found.runs:
        say(
            "  None: it used no slot."
            if job["is_billable"]
            else f"  Not billed: {job['universe']} universe."
        )
    scaled = "no" if job["hepspec_hours"] is None else _figure(job["hepspec_hours"])
    unscaled = (
        f", {_figure(job['unscaled_core_hours'])} of them unscaled"
        if job["unscaled_core_hours"]
        else ""
    )
    say(
        f"\nTotal: {scaled} HEPSPEC-hours, {_figure(job['core_hours'])} core-hours{unscaled}",
        "bold",
    )


def _print_unfinished(job: Row) -> None:
    say(f"Job {job['global_job_id']}", "bold")
    _facts(job, "owner accounting_group project vo ce status queued_at started_at seen_at load_id")
    _facts(job, "host wall_seconds cpu_seconds cores gpus hepspec_per_core benchmark_source flags")
    scaled = "no" if job["hepspec_hours"] is None else _figure(job["hepspec_hours"])
    say(f"\nSo far: {scaled} HEPSPEC-hours, {_figure(job['core_hours'])} core-hours", "bold")
    if job["history_load_id"]:
        say(f"It left the queue, and is missing from the history read by {job['history_load_id']}.")
    else:
        say("That is provisional, and is not billed. The job's final ad will replace it.")


def _print_matches(matches: Matches) -> None:
    for number, found in enumerate(matches.jobs):
        if number:
            say("\n" + "-" * 60 + "\n")
        _print_job(found)
    for number, job in enumerate(matches.unfinished_jobs, start=len(matches.jobs)):
        if number:
            say("\n" + "-" * 60 + "\n")
        _print_unfinished(job)
    for ce_job in matches.lone_ce_jobs:
        say(f"\nCE job {ce_job['global_job_id']}", "bold")
        _print_ce_job(ce_job)
        say("  No job in the ledger was routed from it, so nothing is billed.")
    if matches.not_shown:
        warn(f"{matches.not_shown} more jobs have this id. Give a GlobalJobId.")


def command(
    job: Annotated[
        str, typer.Argument(metavar="JOB", help="A GlobalJobId or cluster.proc, also a CE job's.")
    ],
    config: ConfigOption = None,
) -> None:
    with working_on(config) as books:
        matches = explain(books, job)
    _print_matches(matches)
