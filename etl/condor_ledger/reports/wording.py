"""The report's sentences, for a reader who has never heard of HTCondor."""

from collections.abc import Sequence
from datetime import UTC
from math import fsum
from typing import NamedTuple

from condor_ledger.periods import (
    day_title,
    first_day,
    month_title,
    span_title,
    zone_rules,
    zone_title,
)
from condor_ledger.reports.figures import Earlier, Energy, Figures
from condor_ledger.reports.numerals import amount, change, percent, roughly
from condor_ledger.resources import constant
from condor_ledger.text import counted

_BENCHMARKS = {"HEPSPEC": "HEP-SPEC06", "HEPscore23": "HEPScore23"}
_SCORE_SOURCES = {
    "table": "the site's table of machines",
    "job_ad": "the job's own record",
    "machine_ad": "what the machine advertised",
    "default": "the site's default",
}


class Notice(NamedTuple):
    label: str
    text: str
    is_warning: bool


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def unit(figures: Figures) -> str:
    return {"hepspec_hours": "HEPSPEC-hours", "gpu_hours": "GPU-hours"}.get(
        figures.main_measure, "core-hours"
    )


def coverage(figures: Figures) -> str:
    if figures.funder is None:
        return ""
    names = [*figures.covered_vos, *figures.covered_projects]
    covered = listed(names) if len(names) <= 8 else f"{len(names)} VOs and projects"
    return f"Prepared for {figures.title}. Covers {covered}."


def dateline(figures: Figures) -> str:
    return f"Data up to {day_title(figures.counted_until)}"


def _begins_too_late(figures: Figures) -> bool:
    """Whether the first page quotes a span that starts before the records do."""
    spans = (figures, figures.earlier, figures.pledges_year_to_date)
    start = first_day(min(span.first_month for span in spans if span))
    begin = figures.completeness.records_begin_on
    return begin is not None and begin > start


def notices(figures: Figures) -> list[Notice]:
    state, found = figures.completeness, []
    holes = [*state.problems, *state.accepted]
    if not state.is_finished:
        found.append(Notice("Unfinished", holes.pop(0), True))
    if holes:
        more = (
            f" The statement of completeness lists {counted(len(holes) - 1, 'further problem')}."
            * (len(holes) > 1)
        )
        found.append(Notice("Incomplete", f"The figures may be too low. {holes[0]}{more}", True))
    if state.records_begin_on and _begins_too_late(figures):
        text = f"The records begin on {day_title(state.records_begin_on)}; earlier work is not counted."
        year = figures.pledges_year_to_date
        if figures.imported_months:
            text = text.replace("earlier work", "earlier work of that month")
        if year and first_day(year.first_month) < state.records_begin_on:
            text += " Pledges count in full, so the year to date may read too low."
        found.append(Notice("Short history", text, False))
    if imported := figures.imported_months:
        text = (
            f"The totals of {span_title(imported[0], imported[-1])} were imported from the grid's "
            "accounting, and rest on no record of a job. They count in the trend, the pledges and "
            "the comparisons, and in no other figure. Work that was never published is not in them."
        )
        found.append(Notice("Imported", text, False))
    if figures.is_restated:
        text = (
            "These are the figures as the records now stand. The closed reports stay as they were."
        )
        found.append(Notice("Restated", text, False))
    if earlier := [row for row in figures.adjustments if not row.is_in_period]:
        months = sorted({row.month for row in earlier})
        named = listed([*map(month_title, months)]) if len(months) < 4 else f"{len(months)} months"
        sums = [f"{change(fsum(row.core_hours for row in earlier))} core-hours"]
        if any(row.hepspec_hours for row in earlier):
            sums.append(f"{change(fsum(row.hepspec_hours or 0 for row in earlier))} HEPSPEC-hours")
        text = (
            f"The closed figures of {named} have changed by {listed(sums)} in all. "
            "This is not part of this period's totals; the table of adjustments gives the causes."
        )
        found.append(Notice("Adjustments", text, False))
    return found


def growth(figures: Figures, earlier: Earlier | None) -> float | None:
    """The change in the main unit since an earlier period."""
    before = figures.main_hours(earlier) if earlier else 0
    # The total is of jobs alone. The trend also has the imported months, as `earlier` does.
    own = [month for month in figures.trend if month.month >= figures.first_month]
    has_imports = any(month.month in figures.imported_months for month in own)
    now = fsum(map(figures.main_hours, own)) if has_imports else figures.main_hours(figures.total)
    return now / before - 1 if before else None


def _delivery(figures: Figures) -> str:
    total = figures.total
    when = figures.period_title
    when = f"In {when}" if figures.first_month == figures.last_month else f"From {when}"
    if not total.jobs:
        return f"{when}, no job that this report covers is recorded as ended."
    since, begin = first_day(figures.first_month), figures.completeness.records_begin_on
    if begin and since < begin <= figures.counted_until:
        since = begin
    days = (figures.counted_until - since).days + 1
    cores = total.core_hours / (24 * days)
    text = (
        f"{when}, {figures.site or 'the site'} delivered {amount(total.core_hours)} core-hours of "
        f"computing to {counted(total.jobs, 'job')}"
    )
    text += (
        f", as much as {cores:,.0f} processor cores working day and night"
        + (f" since {day_title(since)}." if since == begin else ".")
        if cores >= 1.5
        else "."
    )
    if figures.unit == "gpu_hours":
        text += f" They held {amount(total.gpu_hours)} GPU-hours."
    if total.hepspec_hours and figures.unit in (None, "hepspec_hours"):
        text += (
            f" Weighted by the machines' speed, that is {amount(total.hepspec_hours)} HEPSPEC-hours"
        )
        if total.unscaled_core_hours:
            text += (
                f", leaving out {amount(total.unscaled_core_hours)} core-hours on unscored machines"
            )
        text += "."
    return text


def _pledge_result(figures: Figures) -> str:
    if (pledges := figures.pledges) is None:
        return ""
    total, year = pledges.total, figures.pledges_year_to_date
    holders = pledges.vos[0].vo if len(pledges.vos) == 1 else f"{len(pledges.vos)} VOs"
    text = (
        f"The site had pledged {amount(total.pledged_hepspec_hours)} HEPSPEC-hours to {holders}, "
        f"and delivered {amount(total.delivered_hepspec_hours)} toward that, "
        f"or {percent(total.fulfilment)}."
    )
    short = [str(row.vo) for row in pledges.vos if row.fulfilment < 1 - 1e-9]
    if len(pledges.vos) > 1:
        if not short:
            text += " Every pledge was met."
        elif len(short) <= 3:
            text += f" Delivery fell short for {listed(short)}."
        else:
            text += f" Delivery fell short of {len(short)} of the {len(pledges.vos)} pledges."
    if total.unscaled_core_hours:
        text += (
            f" A further {amount(total.unscaled_core_hours)} core-hours of pledged VOs have no score, "
            "and could not be counted."
        )
    if year and year.first_month != pledges.first_month:
        since = month_title(year.first_month)
        text += (
            f" The pledge year, which began in {since}, stands at {percent(year.total.fulfilment)}."
        )
    return text


def _difference(ratio: float) -> str:
    if abs(ratio) < 0.0005:
        return "level with"
    return f"{abs(ratio):,.1%} {'above' if ratio > 0 else 'below'}"


def _comparison(figures: Figures) -> str:
    if (ratio := growth(figures, figures.earlier)) is None or figures.earlier is None:
        return ""
    before = span_title(figures.earlier.first_month, figures.earlier.last_month)
    text = f"The total of {unit(figures)} was {_difference(ratio)} that of {before}"
    *earlier, now = map(figures.main_hours, figures.trend)
    if figures.first_month == figures.last_month and len(earlier) > 1 and any(earlier):
        ratio = now * len(earlier) / fsum(earlier) - 1
        text += f", and {_difference(ratio)} the average of the {len(earlier)} months before"
    return f"{text}."


def _last_year(figures: Figures) -> str:
    earlier = figures.last_year
    if (ratio := growth(figures, earlier)) is None or earlier is None or earlier == figures.earlier:
        return ""
    same = "the same period" if figures.completeness.is_finished else "the same days"
    return (
        f"The total was {_difference(ratio)} that of {same} of last year, "
        f"when {amount(figures.main_hours(earlier))} {unit(figures)} were delivered."
    )


def trend_note(figures: Figures) -> str:
    if figures.first_month != figures.last_month:
        return ""
    return "The last row is this report's month. The months before it are there for comparison."


def _award_result(figures: Figures) -> str:
    if not (award := figures.award):
        return ""
    total, hosts = award.total, f"the awarded hosts ({listed(award.hosts)})"
    if total.share is None:
        return f"Nothing ran on {hosts} in this period, and their capacity is unknown."
    unit = "GPU-hours" if award.unit == "gpu_hours" else "core-hours"
    text = (
        f"On {hosts}, this work had {amount(total.funded_hours)} {unit}. "
        f"That is {percent(total.share)} of their {total.base}"
    )
    if total.installed_hours and total.used_hours:
        text += f", and {percent(total.funded_hours / total.used_hours)} of all that ran on them"
    if award.target_share:
        verdict = "met" if total.share >= award.target_share - 1e-9 else "missed"
        text += f". The target, {percent(award.target_share)} of their {total.base}, was {verdict}"
    if total.installed_hours and total.unsized_hours >= 1:
        text += (
            f". {amount(total.unsized_hours)} {unit} ran where the capacity is unknown, and stand in "
            "for it there, so the true share of the capacity can be lower"
        )
    return f"{text}."


def award_note(figures: Figures) -> str:
    since = figures.award and figures.award.months and month_title(figures.award.months[0].month)
    return f"The months since {since}. Work counts on the days when it ran, once its job has ended."


def summary(figures: Figures) -> list[str]:
    judgement = " ".join(
        filter(None, [_pledge_result(figures), _comparison(figures), _last_year(figures)])
    )
    return [text for text in (_award_result(figures), _delivery(figures), judgement) if text]


def glossary(figures: Figures) -> str:
    text = "A core-hour is one processor core reserved for one hour."
    if figures.has_scores or figures.leads_with_scores or figures.pledges:
        text += (
            " A HEPSPEC-hour weighs it by the core's benchmark score, so a faster core earns more."
        )
    if figures.vos or figures.pledges:
        text += " A VO, or virtual organisation, is a research collaboration."
    return text


def work_done(figures: Figures) -> str:
    text = (
        "The other tables count a job's whole work when it ends. Here that stands beside the work "
        "that was done on the period's own days, whenever its job ended."
    )
    if any(row.provisional_core_hours for row in figures.work):
        return f"{text} The part of jobs that have no final record yet is provisional."
    return f"{text} Jobs that had not ended when this report was made are left out."


def efficiency(figures: Figures) -> str:
    total = figures.total
    if not total.core_hours:
        return ""
    text = (
        f"{percent(total.useful_core_hours / total.core_hours)} of the core-hours led to a result."
    )
    if total.wasted_core_hours:
        text += " The rest went to jobs that failed or were removed, and to interrupted runs."
    if total.cpu_efficiency is not None:
        text += f" Jobs kept their cores busy for {percent(total.cpu_efficiency)} of the time."
    if total.held_jobs:
        text += f" The system put {counted(total.held_jobs, 'job')} on hold at least once."
    return text


def energy_basis(energy: Energy) -> str:
    power = (
        f"{roughly(energy.on_site_core_hours)} core-hours on site at {energy.watts_per_core:g} W"
    )
    if energy.on_site_gpu_hours and energy.watts_per_gpu:
        power += f" and {roughly(energy.on_site_gpu_hours)} GPU-hours at {energy.watts_per_gpu:g} W"
    text = f"An estimate, not a measurement: {power}"
    if energy.pue != 1:
        text += f", times {energy.pue:g} for cooling and power supply"
    if energy.co2_grams_per_kwh is not None:
        text += f", at {energy.co2_grams_per_kwh:g} g of CO2 per kWh"
    left_out = " and GPUs" if energy.on_site_gpu_hours and not energy.watts_per_gpu else ""
    return f"{text}. Idle machines{left_out} are left out."


def completeness(figures: Figures) -> list[str]:
    state, total = figures.completeness, figures.total
    lines = [*state.problems, *state.accepted] or [
        "Nothing is known to be missing from the period."
    ]
    if total.first_ended_at and total.last_ended_at:
        ends, zone = (total.first_ended_at, total.last_ended_at), zone_rules(figures.timezone)
        first, last = (day_title(at.replace(tzinfo=UTC).astimezone(zone)) for at in ends)
        span = f"on {first}" if first == last else f"between {first} and {last}"
        lines.append(f"The jobs counted here ended {span}.")
    if state.records_begin_on:
        lines.append(f"The records begin on {day_title(state.records_begin_on)}.")
    return lines + state.remarks


def _scores_text(figures: Figures) -> str:
    whole = fsum(score.core_hours for score in figures.scores)

    def shares(name: str, wording: dict[str, str]) -> str:
        parts: dict[str, float] = {}
        for score in figures.scores:
            key = getattr(score, name)
            parts[key] = parts.get(key, 0) + score.core_hours
        ranked = sorted(parts.items(), key=lambda part: -part[1])
        return listed([f"{wording.get(k, k)} ({percent(hours / whole)})" for k, hours in ranked])

    return (
        "HEPSPEC-hours are core-hours times the benchmark score per core of the machine that each "
        "run used. HEP-SPEC06 and HEPScore23 count one to one, as in WLCG. By core-hours, the "
        f"scores were {shares('benchmark_type', _BENCHMARKS)}, and came from "
        f"{shares('benchmark_source', _SCORE_SOURCES)}."
    )


def method(figures: Figures) -> list[tuple[str, str]]:
    unbilled = figures.total.unbilled_jobs
    parts = [
        (
            True,
            "Source",
            "The figures come from the records that HTCondor, the system which hands out the site's "
            "computers, keeps of each job. Every job counts once, in the month in which it ended, "
            f"in {zone_title(figures.timezone)}. Jobs that are still running count toward no total yet.",
        ),
        (
            True,
            "Hours",
            "Core-hours are the time that a job held its cores, over all its runs, whether or not it "
            "succeeded. CPU-hours are the part of that in which the cores were computing, and CPU "
            "efficiency is the ratio of the two. Shares are of core-hours."
            + (
                f" No hours are counted for {counted(unbilled, 'job')} that only steered other jobs "
                "or ran under another accounting system."
                if unbilled
                else ""
            ),
        ),
        (figures.scores, "Benchmark", _scores_text(figures)),
        (
            figures.pledges or figures.pledges_year_to_date,
            "Pledges",
            "A pledge is a capacity. Pledged work is that capacity times the hours for which it "
            "was valid. The VO's jobs that ended on those days count toward it, unless they ran at "
            "another site.",
        ),
        (
            figures.generations,
            "Utilisation",
            "Utilisation counts work on the days when it ran, "
            "and leaves out the time in which jobs were suspended, so its hours differ from those "
            f"of other tables. It takes in jobs that have ended, up to {constant('reach_days')} "
            "days after the period.",
        ),
        (
            len(figures.trend) > 1 or figures.adjustments,
            "Earlier months",
            "A closed month's own report never changes. Records that arrive late and corrections are "
            "listed as adjustments in the next open month's report. Trends and sums over several "
            "months include them.",
        ),
        (figures.closing, "Proof", figures.closing.text if figures.closing else ""),
    ]
    return [(label, text) for is_wanted, label, text in parts if is_wanted]
