"""Compiles the scanner while the package is built. The compiler is the Python package ziglang."""

import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = "etl/condor_ledger/classads/scanner.bin"
# ReleaseSafe keeps every bounds and overflow check. Workers with other processors may share the file.
_OPTIONS = "-dynamic -O ReleaseSafe -mcpu baseline -fstrip"


class ScannerHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        with TemporaryDirectory() as folder:
            built = Path(folder, "scanner")
            command = [sys.executable, "-m", "ziglang", "build-lib", *_OPTIONS.split()]
            command += ["--cache-dir", folder, "--global-cache-dir", folder, f"-femit-bin={built}"]
            subprocess.run([*command, "scanner/library.zig"], cwd=self.root, check=True)
            # A running process may have the old file mapped, so it is not overwritten.
            (library := Path(self.root, LIBRARY)).unlink(missing_ok=True)
            library.write_bytes(built.read_bytes())
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["artifacts"].append(LIBRARY)
        build_data |= {"pure_python": False, "tag": f"py3-none-{platform}"}
