"""Stand-ins for names. Without the key, nobody can test a guess against one."""

import hmac
import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from condor_ledger.config.model import Config
from condor_ledger.config.secret_files import require_private
from condor_ledger.errors import DamageError, UsageError
from condor_ledger.storage.files import replacing
from condor_ledger.storage.warehouse import Warehouse

_PSEUDONYM = re.compile(r"erased-[0-9a-f]{16}")


def key_path(config: Config, warehouse: Warehouse) -> Path:
    return config.retention.key_file or warehouse.ledger / "pseudonyms.key"


@dataclass(frozen=True)
class Pseudonyms:
    key: bytes

    @classmethod
    def read(cls, config: Config, warehouse: Warehouse) -> "Pseudonyms | None":
        path = key_path(config, warehouse)
        # The ledger's own key is closed to others with the warehouse.
        if config.retention.key_file:
            require_private(path, "the key of the pseudonyms", is_replaceable=False)
        return cls(path.read_bytes().strip()) if path.exists() else None

    @classmethod
    def open(cls, config: Config, warehouse: Warehouse, key_digest: str) -> "Pseudonyms":
        """The key that earlier erasures used, or a new one if `key_digest` says there were none."""
        path = key_path(config, warehouse)
        if not (key_digest or path.exists()):
            with replacing(path) as temporary:
                os.close(os.open(temporary, os.O_CREAT | os.O_EXCL, 0o640))
                temporary.write_text(secrets.token_hex(32) + "\n")
        found = cls.read(config, warehouse)
        if found is None or key_digest not in ("", found.key_digest):
            raise DamageError(
                f"{path} is missing, or is not the key of the earlier erasures. Without that key, "
                "an erased job that is read again would count twice",
                "make a new one with: condor-ledger forget --new-key",
            )
        if len(found.key) < 16:
            raise UsageError(f"{path} is too short for a key. Delete it, and one is made.")
        return found

    def digest(self, text: str) -> str:
        return hmac.new(self.key, text.encode(errors="replace"), "sha256").hexdigest()[:16]

    @property
    def key_digest(self) -> str:
        return self.digest("")

    def of(self, name: str) -> str:
        return name if _PSEUDONYM.fullmatch(name) else f"erased-{self.digest(name)}"
