"""The folder in the QGIS profile that holds the packages we installed.

Each installation gets a numbered folder of its own, since Windows cannot replace a library that is loaded.
"""

import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Store:
    profile: Path

    @property
    def root(self) -> Path:
        """Compiled packages suit one Python on one platform, and a profile outlives both."""
        return self.profile / "historical_recon" / f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"

    def installations(self) -> list[Path]:
        """Oldest first."""
        return sorted((path for path in self.root.glob("*") if path.name.isdigit()), key=lambda path: int(path.name))

    def holds(self, path: str | Path) -> bool:
        return Path(path).is_relative_to(self.root)

    def host_path(self) -> list[str]:
        """Where QGIS's own packages are."""
        return [entry for entry in sys.path if not self.holds(entry)]

    def activate(self) -> None:
        """Put the newest installation last on the path, where it can shadow nothing."""
        sys.path[:] = [*self.host_path(), *map(str, self.installations()[-1:])]

    def adopt(self, folder: Path) -> Path:
        """Make a finished download the newest installation, and delete the earlier ones that are not in use."""
        earlier = self.installations()
        home = folder.rename(self.root / str(int(earlier[-1].name) + 1 if earlier else 1))
        loaded = self.loaded_files()
        for old in earlier:
            if not any(file.is_relative_to(old) for file in loaded):
                shutil.rmtree(old, ignore_errors=True)
        return home

    def loaded_files(self) -> list[Path]:
        """The files of the modules that this process has imported from here."""
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        return [Path(file) for file in files if isinstance(file, str) and self.holds(file)]
