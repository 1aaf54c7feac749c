"""A site's books: its configuration and its warehouse, each part opened when it is first needed."""

from contextlib import suppress
from functools import cached_property

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.progress import Progress
from condor_ledger.sqlmodels.graph import recall_needs
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.staleness import Staleness, staleness


class Books:
    def __init__(self, config: Config, progress: Progress | None = None) -> None:
        self.config = config
        self.progress = progress or Progress()
        self._manifest: tuple[tuple[int, int], Manifest] | None = None

    @cached_property
    def warehouse(self) -> Warehouse:
        warehouse = Warehouse.open(self.config.warehouse)
        recall_needs(warehouse.root)
        return warehouse

    @cached_property
    def rules(self) -> Rules:
        return Rules.read(self.config)

    def require_rules(self) -> Rules:
        """Refuse rules that cannot be used, before anything is written."""
        return self.rules

    def create(self) -> None:
        """Make the warehouse if there is none."""
        self.require_rules()
        Warehouse.open(self.config.warehouse, create=True)

    @property
    def manifest(self) -> Manifest:
        """The latest build."""
        version = (0, 0)
        with suppress(FileNotFoundError):
            found = self.warehouse.manifest.stat()
            version = (found.st_ino, found.st_mtime_ns)
        if not self._manifest or self._manifest[0] != version:
            self._manifest = version, built_manifest(self.warehouse)
        return self._manifest[1]

    def queries(self, scope: str | None = None) -> QuerySession:
        return QuerySession(self.warehouse, self.manifest, self.config.limits, scope)

    def staleness(self) -> Staleness:
        return staleness(self.config, self.warehouse, self.manifest)
