"""Whatever is wrong, in the one form that exit statuses, status, mail, metrics and pages show."""

from collections.abc import Iterable

from pydantic import BaseModel


class Finding(BaseModel, frozen=True):
    kind: str
    # With the kind, it stays the same for as long as the finding lasts.
    subject: str
    # What is wrong, and what is at stake.
    text: str
    next_step: str
    # Otherwise it is only worth knowing.
    needs_attention: bool = True
    # Whether it keeps each run from doing all of its work, so that each run exits with 1.
    fails_runs: bool = False
    # What it is made of, such as hosts. It is news again when it gains one.
    members: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.subject}"

    def __str__(self) -> str:
        return ("\n" if "\n" in self.text else " ").join([self.text, self.next_step]).strip()


def finding(
    kind: str, subject: object, text: str, next_step: str, *, fails_runs: bool = False
) -> Finding:
    """One that needs attention."""
    return Finding(
        kind=kind, subject=str(subject), text=text, next_step=next_step, fails_runs=fails_runs
    )


def notice(
    kind: str, subject: object, text: str, next_step: str, members: Iterable[object] = ()
) -> Finding:
    """One that is only worth knowing."""
    return Finding(
        kind=kind,
        subject=str(subject),
        text=text,
        next_step=next_step,
        needs_attention=False,
        members=tuple(sorted(map(str, members))),
    )
