"""The configuration's part in the accounting rules, checked and handed to SQL as tables."""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa

from condor_ledger import __version__
from condor_ledger.catalog.dictionary import column_descriptions, view_names
from condor_ledger.classads.fields import BILLED_ATTRIBUTES
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.config.loading import read_text
from condor_ledger.config.model import HIGHEST_SCORE_PER_CORE, Benchmarks, Config
from condor_ledger.config.tables.host_table import read_host_table
from condor_ledger.config.tables.vo_map import read_vo_map
from condor_ledger.errors import UsageError
from condor_ledger.resources import SQL_FOLDER

_TEXT, _NUMBER, _COUNT = pa.string(), pa.float64(), pa.int64()
_SCHEMAS = {
    "settings": dict.fromkeys(("default_score", "reference_score", "highest_score"), _NUMBER)
    | {"default_type": _TEXT, "use_wlcg_groups": pa.bool_(), "local_sites": pa.list_(_TEXT)},
    "score_attributes": dict.fromkeys(
        ("attribute", "nested_key", "measure", "benchmark_type"), _TEXT
    )
    | {"priority": _COUNT},
    "vo_map": {"line": _COUNT, "regex": _TEXT, "fqan": _TEXT},
    "mapping_rules": dict.fromkeys(
        ("accounting_group", "owner", "project_name", "schedd", "vo", "project"), _TEXT
    )
    | {"position": _COUNT},
    "host_table": {"pattern": _TEXT, "score_per_core": _NUMBER, "cores": _NUMBER}
    | {"benchmark_type": _TEXT, "valid_from": pa.date32(), "valid_to": pa.date32()}
    | {"line": _COUNT},
    "generations": {"generation": _TEXT, "pattern": _TEXT, "position": _COUNT},
}


class ScoreAttribute(NamedTuple):
    attribute: str
    nested_key: str | None
    measure: str
    benchmark_type: str


def score_attributes(benchmarks: Benchmarks) -> list[ScoreAttribute]:
    """The machine attributes that can hold a score, in the order that they are tried."""
    new, old, usual = "HEPscore23", "HEPSPEC", benchmarks.type
    nested = [("HEPscore23", "per_core", new), ("HEPSCORE", "per_core", new)]
    nested += [("HEPSPEC", "per_core", old), ("SI2K", "si2k", old)]
    flat = {
        "per_core": dict.fromkeys(benchmarks.per_core_attributes, usual)
        | dict.fromkeys(("HEPscore23", "HEPSCORE", "HS23"), new)
        | dict.fromkeys(("HEPSPEC06", "HEPSPEC", "HS06"), old),
        "per_slot": dict.fromkeys(benchmarks.per_slot_attributes, usual)
        | {"MJF_JOB_HS06_JOB": old},
        "per_machine": dict.fromkeys(benchmarks.per_machine_attributes, usual)
        | {"MJF_MACHINE_HS06": old},
        "ratio": dict.fromkeys(
            (*benchmarks.ratio_attributes, "ApelScaling", "RalScaling", "ACCOUNTING_SCALE_FACTOR"),
            usual,
        ),
    }
    # A site may use a well-known name for another measure.
    chosen = {
        name.lower(): measure
        for measure in flat
        for name in getattr(benchmarks, f"{measure}_attributes")
    }
    return [ScoreAttribute("ApelSpecs", *entry) for entry in nested] + [
        ScoreAttribute(name, None, measure, kind)
        for measure, names in flat.items()
        for name, kind in names.items()
        if chosen.get(name.lower(), measure) == measure
    ]


@cache
def code_digest() -> str:
    """Changes with the code that derives the tables, so that an upgrade derives them again."""
    files = sorted(path for part in ("load", "build") for path in (SQL_FOLDER / part).glob("*.sql"))
    return digest_of([__version__, [path.read_text(encoding="utf-8") for path in files]])


def digest_of(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Rules:
    config: Config
    rows: dict[str, list[dict[str, Any]]]
    site_views: dict[str, str]

    @classmethod
    def read(cls, config: Config) -> "Rules":
        """Read every file that the build will need, so that a bad one stops a run at its start."""
        benchmarks = config.benchmarks
        for name in config.columns.keys() & column_descriptions()["jobs"].keys():
            raise UsageError(
                f"{config.file}: jobs has a column {name} already. Rename columns.{name}."
            )
        dropping = Scrubber(config.drop_attributes)
        if needed := [name for name in BILLED_ATTRIBUTES if dropping.drops(name.lower())]:
            raise UsageError(
                f"{config.file}: drop_attributes matches {needed[0]}, which billing needs."
            )
        settings = {
            "default_score": benchmarks.default,
            "reference_score": benchmarks.reference,
            "highest_score": HIGHEST_SCORE_PER_CORE,
            "default_type": benchmarks.type,
            "use_wlcg_groups": config.use_wlcg_groups,
            "local_sites": [name.lower() for name in (config.site, *config.local_sites)],
        }
        attributes = score_attributes(benchmarks)
        hosts = read_host_table(benchmarks.table, benchmarks.type) if benchmarks.table else []
        rows: dict[str, list[dict[str, Any]]] = {
            "settings": [settings],
            "score_attributes": [a._asdict() | {"priority": n} for n, a in enumerate(attributes)],
            "vo_map": [line._asdict() for line in read_vo_map(config.vo_map)]
            if config.vo_map
            else [],
            "mapping_rules": [dict(m) | {"position": n} for n, m in enumerate(config.mapping)],
            "host_table": [host._asdict() for host in hosts],
            "generations": [
                {"generation": name, "pattern": pattern.lower(), "position": position}
                for position, (name, patterns) in enumerate(config.generations.items())
                for pattern in patterns
            ],
        }
        return cls(config, rows, read_site_views(config))

    def tables(self) -> dict[str, pa.Table]:
        schemas = {name: pa.schema(columns) for name, columns in _SCHEMAS.items()}
        return {name: pa.Table.from_pylist(self.rows[name], schemas[name]) for name in schemas}

    def digest(self) -> str:
        """Of all that can change any job. The host table's changes are traced to their days."""
        general = {
            n: rows for n, rows in self.rows.items() if n not in ("host_table", "generations")
        }
        return digest_of([general, self.config.columns])


def read_site_views(config: Config) -> dict[str, str]:
    if config.views is None:
        return {}
    if not config.views.is_dir():
        raise UsageError(f"{config.views} is not a folder. Create it, or remove the key views.")
    files = sorted(path for path in config.views.glob("*.sql") if not path.name.startswith("."))
    for path in files:
        if path.stem.lower() in view_names():
            raise UsageError(f"{path}: there is a built-in view of that name. Rename the file.")
    return {path.stem: read_text(path, "the view") for path in files}
