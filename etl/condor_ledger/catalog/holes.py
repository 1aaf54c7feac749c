"""The words for a hole, which every command shares."""

from collections.abc import Mapping
from typing import Any


def span_text(gap: Mapping[str, Any]) -> str:
    until = f"{gap['until_at']:%Y-%m-%d %H:%M} UTC"
    return (
        f"between {gap['from_at']:%Y-%m-%d %H:%M} and {until}"
        if gap["from_at"]
        else f"before {until}"
    )
