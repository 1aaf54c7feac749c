"""What configuration sections are made of."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    Strict,
    ValidationInfo,
)


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / os.path.expanduser(path)


def _not_empty(value: Any) -> Any:
    if isinstance(value, str) and (not value.strip() or "\0" in value):
        raise ValueError("a path cannot be empty; leave the key out instead")
    return value


Location = Annotated[Path, BeforeValidator(_not_empty), AfterValidator(_beside_the_file)]
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
AttributeName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Attributes = Annotated[
    list[AttributeName], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
]
Positive = Annotated[float, Strict(), Field(gt=0, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def key(description: str, default: Any = None) -> Any:
    return Field(default, description=description)
