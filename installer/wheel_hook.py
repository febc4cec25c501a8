"""Hatchling's build hook: installing from source compiles the kernels, like any extension."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelsHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from llvmlite.binding import get_host_cpu_features

        from engine.trees.kernels.cache import SHIPPED, processors_for
        from installer.kernels import compile_into, every_processor

        try:
            if version == "editable":
                compile_into(SHIPPED, processors_for(get_host_cpu_features().flatten())[:1])
            else:
                folder = Path(self.root) / "build" / "kernels"
                compile_into(folder, every_processor())
                build_data["force_include"][str(folder)] = "engine/trees/kernels/compiled"
        except (OSError, RuntimeError) as error:
            self.app.display_warning(f"{error} The first start will compile them.")
