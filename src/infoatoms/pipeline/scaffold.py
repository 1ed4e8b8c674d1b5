"""A new experiment folder, with the settings, the DVC pipelines and the Prefect deployments."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from pathlib import Path

from infoatoms.errors import InfoatomsError, InputError
from infoatoms.experiment.checking import choices
from infoatoms.experiment.kinds import KINDS, study_class
from infoatoms.experiment.params import TEMPLATE

# With no slash at the end, which would not match a link to another disk.
IGNORED = "/data\n/results\n/mlruns\n__pycache__/\n.venv/\n"
# In the repository, stages also depend on the package's source, which an experiment folder does not have.
SOURCE_DEPENDENCY = re.compile(r"^ *- (\.\./)?src/infoatoms/.*\n", re.MULTILINE)


def create_experiment(folder: Path, kind: str | None = None) -> None:
    """Write the files, with a kind's own in place of the usual, and set up git and DVC. Nothing is lost."""
    targets = {
        folder / source.relative_to(template): source
        for template in ([TEMPLATE, _template_of(kind)] if kind else [TEMPLATE])
        for source in template.rglob("*")
        if source.suffix in (".yaml", ".py")
    }
    if taken := [str(target) for target in targets if target.exists()]:
        raise InputError(f"{', '.join(taken)} would be overwritten. Choose a new folder.")
    for target, source in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(SOURCE_DEPENDENCY.sub("", source.read_text(encoding="utf-8")), encoding="utf-8")
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write(f"\n{IGNORED}" if ignored.tell() else IGNORED)
    if (folder / ".dvc").exists():
        return
    has_git = shutil.which("git") is not None
    if has_git:
        _call(folder, "git", "init", "--quiet")
    dvc = (sys.executable, "-m", "dvc")
    _call(folder, *dvc, "init", "--quiet", *([] if has_git else ["--no-scm"]))
    _call(folder, *dvc, "config", "core.analytics", "false")
    _call(folder, *dvc, "config", "core.check_update", "false")


def _template_of(kind: str) -> Path:
    templates = {name: template for name in KINDS if (template := study_class(name).template)}
    if kind not in templates:
        raise InputError(f"There is no template {kind!r}. {choices(kind, list(templates))}")
    return templates[kind]


def _call(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise InfoatomsError(f"`{' '.join(command)}` failed in {folder}:\n{done.stderr}")
