"""Runs one model on given rows."""

from contextlib import contextmanager

import pyarrow as pa

from condor_ledger.config.loading import load_config
from condor_ledger.ledger.index import read_index
from condor_ledger.sqlmodels.graph import BUILD
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.machines import supply_machine_spans
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.session import BuildSession


@contextmanager
def build_session(site):
    config = load_config(site.config if site.config.exists() else site.write("empty.toml", ""))
    warehouse = Warehouse.open(site.warehouse, create=True)
    with BuildSession(warehouse, Rules.read(config), read_index(warehouse, Manifest())) as session:
        if session.file_counts["machine"]:
            supply_machine_spans(session, are_unchanged=False)
        yield session


def rows_of(site, model, columns, **given):
    """Some columns of a model, sorted. In the given rows, a column that is left out is NULL."""
    with build_session(site) as session:
        schemas = {name: session.table(name).schema for name in given}
        for name in BUILD.upstream([model]):
            if name in given:
                unknown = {column for row in given[name] for column in row} - {*schemas[name].names}
                assert not unknown, f"{name} has no {unknown}"
                session.supply(name, pa.Table.from_pylist(given.pop(name), schemas[name]))
        assert not given, f"{model} does not read {list(given)}"
        return session.connection.sql(session.query(model)).project(columns).order("all").fetchall()
