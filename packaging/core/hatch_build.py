"""Adds the source and the licence, which lie two folders up in a clone and beside this file in an sdist."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SharedSource(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root).resolve()
        top = here if (here / "src").is_dir() else here.parents[1]
        source, licence = str(top / "src" / "infoatoms"), str(top / "LICENSE")
        if self.target_name == "sdist":
            build_data["force_include"] |= {source: "src/infoatoms", licence: "LICENSE"}
        elif version != "editable":
            build_data["force_include"][source] = "infoatoms"
            build_data["extra_metadata"][licence] = "LICENSE"
