"""A statement's sentences, for a PI who has never heard of HTCondor."""

from decimal import Decimal
from math import fsum

from condor_ledger.billing.figures import Advice, Balance, Statement
from condor_ledger.billing.tables import RESOURCE_NAMES, unit_name
from condor_ledger.periods import day_title, span_title, zone_title
from condor_ledger.reports.numerals import amount, money, percent
from condor_ledger.reports.wording import Notice
from condor_ledger.text import counted

_MOST_HINTS = 12
# Failures get a hint if they took over this share, and enough is at stake to be worth it.
_POOR_SHARE = 0.4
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
        f"{'Statement' if statement.occasion.status == 'closed' else 'Draft'} no. {statement.number}",
    ]
    return ". ".join(part.rstrip(".") for part in parts if part) + "."


def dateline(statement: Statement) -> str:
    return f"No. {statement.number}" if statement.occasion.status == "closed" else "Not closed yet"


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
    if any(each.remaining < 0 or each.used_after_end > 0 for each in statement.balances):
        found.append(Notice("Overdrawn", "This project has used more than it was granted.", True))
    if statement.lines_of("unpriced"):
        text = (
            "Some usage has no price yet. It is listed below, and may be charged as a correction."
        )
        found.append(Notice("Not priced", text, True))
    return found


def marks(statement: Statement) -> str:
    lines, texts = statement.lines, []
    if any(line.is_estimated for line in lines):
        texts.append("* Part of this line is estimated, because a run left no record of its own.")
    if any(line.is_disputed for line in lines):
        texts.append(
            "\u2020 Some of these jobs' records are disputed. They count as far as they are proven."
        )
    return " ".join(texts)


def unit_words(balance: Balance, currency: str) -> str:
    unit = unit_name(balance, currency)
    return (
        currency or "money"
        if balance.unit == "money"
        else unit.replace("Core", "core").replace("Mem", "mem")
    )


def in_unit(value: Decimal | float, balance: Balance, currency: str) -> str:
    if balance.unit == "money":
        return f"{money(value)} {currency}".strip()
    return f"{amount(float(value))} {unit_words(balance, currency)}"


def outlook(balance: Balance, currency: str, project: str = "") -> str:
    """How an allocation stands, in the words that statements, findings and notices share."""
    granted, left, over, late = (
        in_unit(value, balance, currency)
        for value in (
            balance.granted,
            balance.remaining,
            -balance.remaining,
            balance.used_after_end,
        )
    )
    name = " ".join(
        filter(None, ["allocation", balance.name, "of", granted, project and f"to {project}"])
    )
    if balance.remaining <= 0 and balance.runs_out_on:
        text = f"The {name} ran out on {day_title(balance.runs_out_on)}"
        text += f", and is overdrawn by {over}." if balance.remaining else "."
        text += " Further usage draws on another allocation." * balance.has_successor
    else:
        text = f"Of the {name}, {left} were left on {day_title(balance.as_of)}."
        if balance.runs_out_on:
            text += f" At the recent pace it runs out on {day_title(balance.runs_out_on)}."
        elif balance.valid_to and balance.valid_to > balance.as_of:
            text += " At the recent pace that lasts to its end."
    if balance.used_after_end > 0 and balance.valid_to:
        text += f" It ended on {day_title(balance.valid_to)}, and {late} were used after that."
    return text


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
    outlooks = " ".join(outlook(each, statement.occasion.currency) for each in statement.balances)
    contact = statement.occasion.contact and f"Questions go to {statement.occasion.contact}"
    return list(filter(None, [text, outlooks, contact]))


def advice_text(advice: Advice) -> str:
    def size(value: float, digits: int) -> str:
        if advice.resource == "memory":
            return f"{value / 1024:,.3g} GiB" if value >= 1024 else f"{value:,.0f} MiB"
        noun = "core" if advice.resource == "cores" else "GPU"
        return f"{round(value, digits):g} {noun}{'s' * (round(value, digits) != 1)}"

    asked = size(advice.asked, 0) + " of memory" * (advice.resource == "memory")
    key = {"memory": "request_memory", "cores": "request_cpus", "gpus": "request_gpus"}[
        advice.resource
    ]
    gain = (
        "would start them sooner"
        if advice.advised < advice.asked
        else "would give them what they use"
    )
    return (
        f"{counted(advice.jobs, 'job')} of {advice.owner or 'an unknown user'} asked for {asked}, and used "
        f"{size(advice.peak, 1)} at their peak. {key} = {advice.advised:.0f} {gain}."
    )


def hints(statement: Statement) -> list[str]:
    """Advice on requests for those who use most, and the user with most work that failed."""
    members = statement.members
    rank = {member.owner: place for place, member in enumerate(members)}
    advice = sorted(statement.advice, key=lambda each: rank.get(each.owner, len(rank)))
    texts = list(map(advice_text, advice[:_MOST_HINTS]))
    least = max(_LEAST_SHARE_OF_PROJECT * fsum(m.core_hours for m in members), _LEAST_HOURS)
    if poor := [m for m in members if m.wasted_core_hours > max(least, _POOR_SHARE * m.core_hours)]:
        worst = max(poor, key=lambda member: member.wasted_core_hours)
        texts.append(
            f"Of the core-hours of {worst.owner or 'an unknown user'}, "
            f"{percent(worst.wasted_core_hours / worst.core_hours)} went to jobs that failed or were "
            "removed. A short trial before a large batch finds most faults."
        )
    return texts


def method(statement: Statement) -> list[tuple[str, str]]:
    parts = [
        (
            "Usage",
            "A job counts once, in the month in which it ended, in "
            f"{zone_title(statement.occasion.timezone)}. It counts for the time that it held its "
            "cores, GPUs and memory, whether or not it used them or succeeded.",
        ),
        (
            "Closed months",
            "Their figures never change. Late records and corrected rates appear on the statement "
            "of the next open month.",
        ),
    ]
    if statement.occasion.is_billed:
        text = (
            "Each run of a job pays the rate of the day on which that run ended. Each amount is the "
            "exact quantity times the rate, rounded once, and each total is the sum of its lines."
        )
        if (factor := statement.details.rate_factor) not in (None, 1):
            text += f" This project's rates are {float(factor or 0):g} times the site's."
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
