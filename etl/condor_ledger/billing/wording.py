"""A statement's sentences, for a PI who has never heard of HTCondor."""

from math import fsum

from condor_ledger.billing.figures import Balance, MemberUsage, Statement
from condor_ledger.billing.tables import RESOURCE_NAMES, unit_name
from condor_ledger.periods import day_title, span_title
from condor_ledger.reports.numerals import amount, money, percent
from condor_ledger.reports.wording import Notice
from condor_ledger.text import counted

# A hint is given if less than this share was put to use, and enough is at stake to be worth it.
_POOR_SHARE = 0.6
_LEAST_SHARE_OF_PROJECT = 0.05
_LEAST_HOURS = 10


def period_title(statement: Statement) -> str:
    period = statement.occasion.period
    return span_title(period.first_month, period.last_month)


def heading(statement: Statement) -> str:
    return "Statement" if statement.occasion.is_billed else "Usage statement"


def in_money(statement: Statement, *kinds: str) -> str:
    return f"{money(statement.amount(*kinds))} {statement.occasion.currency}".strip()


def addressee(statement: Statement) -> str:
    details = statement.details
    parts = [
        statement.title
        + (f" ({statement.project})" if statement.title != statement.project else ""),
        details.pi and f"PI: {details.pi}",
        details.department and f"Department: {details.department}",
        details.cost_centre and f"Cost centre: {details.cost_centre}",
    ]
    return ". ".join(part.rstrip(".") for part in parts if part) + "."


def dateline(statement: Statement) -> str:
    return "Closed figures" if statement.occasion.status == "closed" else "Not closed yet"


def notices(statement: Statement) -> list[Notice]:
    occasion, found = statement.occasion, []
    if occasion.status == "unfinished":
        found.append(Notice("Unfinished", "The period has not ended, so more will be added.", True))
    elif occasion.status != "closed":
        found.append(
            Notice("Draft", "The period is not closed, so these figures can still change.", False)
        )
    if len(occasion.caveats) > (occasion.status == "unfinished"):
        text = "Some of the site's records are missing, so the figures may be too low."
        found.append(
            Notice("Incomplete", f"{text} Jobs that arrive later appear as corrections.", True)
        )
    if statement.lines_of("unpriced"):
        text = (
            "Some usage has no price yet. It is listed below, and may be charged as a correction."
        )
        found.append(Notice("Not priced", text, True))
    return found


def _outlook(balance: Balance, statement: Statement) -> str:
    unit = unit_name(balance, statement)
    unit = (
        unit
        if balance.unit == "money"
        else unit.replace("Core", "core").replace("Memory", "memory")
    )
    show = money if balance.unit == "money" else lambda value: amount(float(value))
    left, granted = balance.granted - balance.used, f"{show(balance.granted)} {unit}"
    if left <= 0 and balance.runs_out_on:
        return f"The allocation of {granted} ran out on {day_title(balance.runs_out_on)}."
    text = f"Of the allocation of {granted}, {show(left)} were left on {day_title(balance.as_of)}."
    if balance.runs_out_on:
        return f"{text} At the recent pace it runs out on {day_title(balance.runs_out_on)}."
    return text + " At the recent pace that lasts to its end." * bool(balance.valid_to)


def summary(statement: Statement) -> list[str]:
    members, period = statement.members, statement.occasion.period
    when = f"{'In' if period.is_month else 'From'} {period_title(statement)}"
    text = f"{when}, no job of this project ended."
    if members:
        jobs, hours = sum(m.jobs for m in members), fsum(m.core_hours for m in members)
        text = (
            f"{when}, {counted(len(members), 'user')} ran {counted(jobs, 'job')} for this project, "
            f"which held {amount(hours)} core-hours."
        )
    if statement.lines_of("correction"):
        text += (
            f" The charges are {in_money(statement, 'charge')}. With corrections of "
            f"{in_money(statement, 'correction')} to earlier months, the total is {in_money(statement)}."
        )
    elif statement.occasion.is_billed:
        text += f" The charges are {in_money(statement)}."
    return list(filter(None, [text, " ".join(_outlook(b, statement) for b in statement.balances)]))


def hints(statement: Statement) -> list[str]:
    """For each kind of waste, the user who has most of it."""

    def worst(whole: str, lost: str) -> tuple[str, float, float] | None:
        def lost_by(member: MemberUsage) -> float:
            if lost == "idle":
                return member.timed_core_hours - member.cpu_hours
            return float(getattr(member, lost))

        least = _LEAST_SHARE_OF_PROJECT * fsum(getattr(m, whole) for m in statement.members)
        poor = [
            member
            for member in statement.members
            if lost_by(member)
            > max(least, _LEAST_HOURS, (1 - _POOR_SHARE) * getattr(member, whole))
        ]
        if not poor:
            return None
        member = max(poor, key=lost_by)
        return member.owner or "Unknown", lost_by(member), lost_by(member) / getattr(member, whole)

    texts = []
    if found := worst("timed_core_hours", "idle"):
        texts.append(
            f"The jobs of {found[0]} left their cores idle for {percent(found[2])} of the time, or "
            f"{amount(found[1])} core-hours. Asking for fewer cores would save that."
        )
    if found := worst("asked_memory_gib_hours", "unused_memory_gib_hours"):
        texts.append(
            f"The jobs of {found[0]} never used {percent(found[2])} of the memory that they asked for, "
            f"or {amount(found[1])} GiB-hours. Jobs that ask for less also start sooner."
        )
    if found := worst("core_hours", "wasted_core_hours"):
        texts.append(
            f"Of the core-hours of {found[0]}, {percent(found[2])} went to jobs that failed, were "
            "removed or had to start again. A short trial before a large batch finds most faults."
        )
    return texts


def method(statement: Statement) -> list[tuple[str, str]]:
    parts = [
        (
            "Usage",
            "A job counts once, in the month in which it ended, in UTC. It counts for the time that "
            "it held its cores, GPUs and memory, whether or not it used them or succeeded.",
        ),
        (
            "Closed months",
            "Their figures never change. Late records and corrected rates appear on the statement "
            "of the next open month.",
        ),
    ]
    if statement.occasion.is_billed:
        text = (
            "The rate is that of the day on which the job ended. Each amount is the exact quantity "
            "times the rate, rounded once, and each total is the sum of its lines."
        )
        parts.insert(1, ("Amounts", text))
    if any(line.resource == "hepspec_hours" for line in statement.lines):
        parts.append(
            (
                RESOURCE_NAMES["hepspec_hours"],
                "These are core-hours times the core's benchmark score.",
            )
        )
    if proof := statement.occasion.proof:
        parts.append(("Proof", proof.text))
    return parts
