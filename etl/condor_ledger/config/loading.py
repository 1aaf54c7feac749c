"""Reads the configuration file, and words its errors."""

import re
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from condor_ledger.config.bounds import TOO_DEEP, parse_toml, read_bytes
from condor_ledger.config.model import Config
from condor_ledger.config.places import config_path
from condor_ledger.errors import UsageError
from condor_ledger.text import decode_file, suggestion


def read_text(path: Path, what: str) -> str:
    """A file that the admin edits. `what` says which, should it be missing."""
    return as_text(read_bytes(path, what), path, what)


def as_text(data: bytes, path: Path, what: str) -> str:
    text = decode_file(data)
    if "\0" in text:
        raise UsageError(f"{path} is a binary file. Save {what} as CSV or plain text, in UTF-8.")
    return text


def load_config(path: Path | None = None) -> Config:
    path = config_path(path)
    if path is None:
        return Config.model_validate({})
    text = read_text(path, "the configuration")
    try:
        settings = parse_toml(text)
    except RecursionError as error:
        raise UsageError(f"{path}: {TOO_DEEP}. Remove the stray brackets or dots.") from error
    except ValueError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. {_syntax_hint(text, error)}"
        ) from error
    try:
        config = Config.model_validate(settings, context={"folder": path.absolute().parent})
    except ValidationError as error:
        problems = dict.fromkeys(f"{path}: {_describe(detail)}" for detail in error.errors())
        raise UsageError("\n".join(problems)) from error
    config._file = path.absolute()
    return config


def _syntax_hint(text: str, error: Exception) -> str:
    number = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    if re.search("[\u201c\u201d\u2018\u2019]", line):
        return 'Replace the curly quotes with plain ones (").'
    if "\u00a0" in line:
        return "Replace the no-break space on that line with a plain one."
    if "\\" in line:
        return "Put text with backslashes in 'single quotes'."
    if re.search(r"=\s*\d+,\d", line):
        return "Write decimals with a point."
    return 'Each setting reads key = "text", with the quotes, and stands once.'


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def _describe(detail: Any) -> str:
    steps = [s for s in detail["loc"] if not re.search(r"\[|^(bool|str|int)$", str(s))]
    name = ".".join(str(step + 1) if isinstance(step, int) else step for step in steps)
    if detail["type"] == "missing":
        return f"{name} is missing. Add it."
    if detail["type"] != "extra_forbidden":
        return f"{name}{': ' * bool(name)}{detail['msg'].removeprefix('Value error, ')}."
    section: type[BaseModel] = Config
    for step in steps[:-1]:
        if field := section.model_fields.get(step):
            section = _section_in(field.annotation) or section
    if section is not Config and steps[-1] in Config.model_fields:
        return f"unknown key {name}. Move {steps[-1]} above the file's first [section]."
    return f"unknown key {name}. {suggestion(steps[-1], section.model_fields)}"
