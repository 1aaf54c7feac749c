"""Mails each address what is new to it, and what has cleared."""

from collections import defaultdict

from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError
from condor_ledger.health.findings import Finding
from condor_ledger.health.mail import Mail, Send
from condor_ledger.health.news import COMMAND_LINE, News, size_bytes, telling
from condor_ledger.health.verdict import Verdict
from condor_ledger.storage.spare_room import reserve_room
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted

_MOST_LINES = 50


def _listed(title: str, texts: list[str]) -> list[str]:
    lines = [f"- {text}" for text in texts[:_MOST_LINES]]
    if len(texts) > _MOST_LINES:
        lines.append(f"- and {len(texts) - _MOST_LINES:,} more")
    return [title, *lines] if texts else []


def _mail(config: Config, to: list[str], news: News) -> Mail:
    urgent, others = (
        [str(f) for f in news.new if f.needs_attention is wanted] for wanted in (True, False)
    )
    paragraphs = _listed("This needs attention:", urgent) + _listed(
        "This is worth knowing:", others
    )
    paragraphs += _listed("This has cleared:", [each.text for each in news.cleared])
    if lasting := sum(each.needs_attention for each in news.known.values()) - len(urgent):
        paragraphs.append(f"Still open from earlier mails: {lasting:,}.")
    paragraphs.append("For the whole picture, run: condor-ledger status")
    counts = {
        f"{counted(len(urgent), 'thing')} to look at": urgent,
        f"{len(others):,} worth knowing": others,
        f"{len(news.cleared):,} cleared": news.cleared,
    }
    summary = ", ".join(text for text, listed in counts.items() if listed)
    subject = f"{' '.join(config.site.split()) or 'condor-ledger'} accounting: {summary}"
    return Mail("the alert", to, subject, "\n\n".join(paragraphs), [])


def mail_news(
    config: Config, warehouse: Warehouse, verdict: Verdict, send: Send, mailed: list[str]
) -> None:
    """Adds to `mailed` whoever got a mail. The rest are tried next time."""
    refused: list[str] = []
    with telling(warehouse) as told:
        for former in told.keys() - {COMMAND_LINE, *config.alerts.email}:
            del told[former]
        alike: dict[tuple[tuple[Finding, ...], ...], list[tuple[str, News]]] = defaultdict(list)
        for to in config.alerts.email:
            news = News.for_one_who_knows(
                told.get(to, {}), verdict.findings, is_whole=verdict.is_whole
            )
            if news.new or news.cleared:
                alike[tuple(news.new), tuple(news.cleared)].append((to, news))
            else:
                told[to] = news.known
        coming = {to: news.known for group in alike.values() for to, news in group}
        try:
            # Also on a quiet night, so that there is room when the disk fills up.
            reserve_room(warehouse, size_bytes(told | coming))
        except LedgerError:
            if alike:
                raise
        for group in alike.values():
            refused += send(config, _mail(config, [to for to, _ in group], group[0][1]))
            served = {to: news.known for to, news in group if to not in refused}
            told |= served
            mailed += served
    if refused:
        raise LedgerError(
            f"The relay refused the alert to {', '.join(refused)}. Correct alerts.email."
        )
