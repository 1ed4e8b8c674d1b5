"""params.yaml: reading it, and saying where it is wrong before any work starts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import Field
from ruamel.yaml import YAML, YAMLError

from infoatoms.errors import InputError
from infoatoms.experiment.base import Study
from infoatoms.experiment.checking import Layer, changed, choices, validated
from infoatoms.experiment.claims.settings import AllClaims, Claims
from infoatoms.experiment.idle import refuse_idle_settings
from infoatoms.experiment.kinds import KINDS, lineage, study_class
from infoatoms.experiment.robustness.settings import Sweep
from infoatoms.experiment.sections import LOCATION, Name, Section
from infoatoms.experiment.user_files import make_importable

TEMPLATE = Path(str(files("infoatoms") / "template"))
MAX_BYTES = 1_000_000
MAX_VALUES = 100_000  # after aliases are expanded
RESERVED_NAMES = {"sweep", "claims"}  # their folders in results/ belong to no study


class Execution(Section):
    """The `execution` section: where units of work run.

    Attributes
    ----------
    workers
        How many processes to use on this machine, with one thread each. By default, one per core.
    dask_scheduler
        The address of a Dask scheduler, such as `tcp://127.0.0.1:8786`, to which units are sent instead.
    """

    workers: int | None = Field(None, ge=1, le=1024)
    dask_scheduler: str | None = Field(None, pattern=r"^(tcp|tls)://\S+$")


class Outline(Section):
    """The top level of `params.yaml`.

    Attributes
    ----------
    execution
        Where units of work run; see `Execution`.
    defaults
        For each kind of study, the settings that its studies share.
    studies
        The studies of a plain `infoatoms run` and of `dvc repro`, by name; see `Study`. A name is up to 64
        letters, digits, hyphens and underscores.
    extra_studies
        Studies that run only when they are named.
    quick
        The studies of `--quick`, each with what changes in it. Another study that is named with `--quick`
        gets two seeds at most.
    claims
        Your own claims, and how they are judged.
    sweep
        The architectures and analyses that `infoatoms sweep` tries.
    """

    execution: Execution = Execution()
    defaults: dict[str, dict[str, Any]] = Field(default_factory=dict)
    studies: dict[Name, dict[str, Any]] = Field(min_length=1)
    extra_studies: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    quick: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    claims: Claims = Claims()
    sweep: Sweep = Sweep()


@dataclass(frozen=True)
class Params:
    outline: Outline
    studies: dict[str, Study]  # the extra ones too
    quick_studies: dict[str, Study]
    claims: AllClaims

    @property
    def execution(self) -> Execution:
        return self.outline.execution

    def select(
        self, names: Sequence[str] = (), quick: bool = False, seeds: int | None = None
    ) -> dict[str, Study]:
        """The named studies or, with no name, those of a default run; with `seeds` each, if given."""
        for name in names:
            if name not in self.studies:
                raise InputError(f"There is no study {name!r}. {choices(name, list(self.studies))}")
        studies = self.quick_studies if quick else self.studies
        default = self.outline.quick if quick and self.outline.quick else self.outline.studies
        changes = {} if seeds is None else {"seeds": seeds}
        return {name: changed(studies[name], changes) for name in names or default}


def load_params(path: Path | None = None, out: Path = Path()) -> Params:
    """Read `path`; by default the params.yaml that is here, or else in `out`, or else the template's."""
    path = path or next(filter(Path.exists, (folder / "params.yaml" for folder in (Path(), out, TEMPLATE))))
    if path.parent != TEMPLATE:
        make_importable(path.parent)
    try:
        return parse_params(_read_yaml(path))
    except InputError as error:
        raise InputError(f"{path} cannot be used:\n{error}") from None


def parse_params(content: Any) -> Params:
    if not isinstance(content, dict):
        raise InputError(
            "It should be a mapping with a `studies` key; `infoatoms init DIR` writes an example."
        )
    outline = validated(Outline, [("", content)])
    for kind in outline.defaults:
        _check_kind(kind, f"defaults.{kind}", "unknown kind of study")
    studies: dict[str, Study] = {}
    quick_studies: dict[str, Study] = {}
    readings: list[tuple[Section, list[Layer]]] = [
        (getattr(outline, key), [(key, content.get(key, {}))]) for key in ("claims", "sweep")
    ]
    for group in ("studies", "extra_studies"):
        for name, own in getattr(outline, group).items():
            if name.lower() in RESERVED_NAMES or name.lower() in map(str.lower, studies):
                raise InputError(f"{group}.{name}: that name is taken. Choose another.")
            kind = _check_kind(own.get("kind"), f"{group}.{name}.kind", f"{own.get('kind')!r} is no kind")
            layers: list[Layer] = [
                (f"defaults.{each}", outline.defaults.get(each, {})) for each in lineage(kind)
            ]
            layers.append((f"{group}.{name}", own))
            studies[name] = validated(study_class(kind), layers)
            shrunk = (f"quick.{name}", outline.quick.get(name, {"seeds": min(2, studies[name].seeds)}))
            quick_studies[name] = validated(study_class(kind), [*layers, shrunk])
            readings += [(studies[name], layers), (quick_studies[name], [*layers, shrunk])]
    for name in outline.quick.keys() - studies:
        raise InputError(f"quick.{name}: there is no such study. {choices(name, list(studies))}")
    for path, names in outline.claims.studies_named().items():
        for name in set(names) - studies.keys():
            raise InputError(f"{path}: there is no study {name!r}. {choices(name, list(studies))}")
    outline.claims.check_notes(lambda name: studies[name].controls())
    refuse_idle_settings(readings)
    return Params(outline, studies, quick_studies, outline.claims.beside(claims_files(studies.values())))


def _check_kind(kind: Any, place: str, problem: str) -> str:
    if not isinstance(kind, str) or (kind not in KINDS and not LOCATION.fullmatch(kind)):
        raise InputError(f"{place}: {problem}. {choices(kind, [*KINDS, 'package.module:Class'])}")
    return kind


def claims_files(studies: Iterable[Study]) -> list[Path]:
    """Those that come with these studies' kinds. A lab sees no other kind's claims."""
    used = [kind for study in studies for kind in lineage(study.kind)]
    files = (study_class(kind).claims_file for kind in [*KINDS, *used] if kind in used)
    return list(dict.fromkeys(filter(None, files)))


def _read_yaml(path: Path) -> Any:
    if not path.is_file():
        raise InputError("There is no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"It is larger than {MAX_BYTES:,} bytes, so it is not a settings file.")
    try:
        # DVC reads the file with this library too, so both see `1e-3` as a number and `no` as text.
        content = YAML(typ="safe", pure=True).load(path)
    except (YAMLError, RecursionError) as error:
        raise InputError(f"It is not valid YAML in UTF-8: {error}") from None
    pending, seen = [content], 0
    while pending:
        value = pending.pop()
        pending.extend(
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        if (seen := seen + 1) + len(pending) > MAX_VALUES:
            raise InputError(
                f"Its aliases expand to more than {MAX_VALUES:,} values. Use `defaults` instead."
            )
    return content
