"""Numbers as a reader sees them. Only here is anything rounded."""

from decimal import Decimal

NOTHING = "\u2013"
_MINUS = "\u2212"


def amount(value: float) -> str:
    """Whole numbers from 100 up, and enough digits below that not to look like zero."""
    size = abs(value)
    if size >= 100 or size == int(size):
        text = f"{size:,.0f}"
    else:
        text = f"{size:.1f}" if size >= 1 else f"{size:.2f}" if size >= 0.005 else "<0.01"
    return _MINUS + text if value < 0 else text


def money(value: Decimal | float) -> str:
    return f"{value:,.2f}".replace("-", _MINUS)


def rate(value: Decimal | float) -> str:
    """Every digit, and at least the cents."""
    whole, _, decimals = f"{value:,.9f}".partition(".")
    return f"{whole}.{decimals.rstrip('0'):0<2}"


def change(value: float) -> str:
    return f"+{amount(value)}" if value > 0 else amount(value)


def roughly(value: float) -> str:
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if value >= size * 0.9995:
            return f"{value / size:.3g} {word}"
    return amount(value)


def short(value: float) -> str:
    """For a chart's labels."""
    rounded = float(f"{value:.3g}")
    for size, letter in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if rounded >= size:
            return f"{rounded / size:g}{letter}"
    return f"{rounded:g}"


def percent(share: float) -> str:
    """A pledge that was just missed never reads as met, nor a small share as none."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{min(share, 0.999) if share < 1 - 1e-9 else share:,.1%}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"


def share(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None
