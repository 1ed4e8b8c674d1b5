"""params.yaml: reading it, and saying where it is wrong before any work starts."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError
from ruamel.yaml import YAML, YAMLError

from infoatoms.errors import InputError
from infoatoms.studies.agents.settings import TASK_TAGS
from infoatoms.studies.base import NAME_PATTERN, Name, Section, Study
from infoatoms.studies.claims.settings import Claims
from infoatoms.studies.idle import refuse_idle_settings
from infoatoms.studies.kinds import KINDS, lineage, study_class
from infoatoms.studies.robustness.settings import Sweep

TEMPLATE = Path(str(files("infoatoms") / "template"))
MAX_BYTES = 1_000_000
MAX_VALUES = 100_000  # after aliases are expanded
RESERVED_NAMES = {"sweep", "claims"}  # their folders in results/ belong to no study

ModelT = TypeVar("ModelT", bound=BaseModel)
# Where in the file some settings stand, and those settings. Later layers override earlier ones.
Layer = tuple[str, Mapping[str, Any]]


class Execution(Section):
    workers: int | None = Field(None, ge=1, le=1024)
    dask_scheduler: str | None = Field(None, pattern=r"^(tcp|tls)://\S+$")


class Outline(Section):
    """The top level of the file. The studies in it are checked once their layers are merged."""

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

    @property
    def execution(self) -> Execution:
        return self.outline.execution

    def select(
        self, names: Sequence[str] = (), quick: bool = False, seeds: int | None = None
    ) -> dict[str, Study]:
        """The named studies or, with no name, those of a default run; with `seeds` each, if given."""
        for name in names:
            if name not in self.studies:
                raise InputError(f"There is no study {name!r}. {_choices(name, list(self.studies))}")
        studies = self.quick_studies if quick else self.studies
        default = self.outline.quick if quick and self.outline.quick else self.outline.studies
        changes = {} if seeds is None else {"seeds": seeds}
        return {name: changed(studies[name], changes) for name in names or default}


def load_params(path: Path | None = None, out: Path = Path()) -> Params:
    """Read `path`; by default the params.yaml that is here, or else in `out`, or else the two papers'."""
    path = path or next(filter(Path.exists, (folder / "params.yaml" for folder in (Path(), out, TEMPLATE))))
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
    for kind in outline.defaults.keys() - KINDS:
        raise InputError(f"defaults.{kind}: unknown kind of study. {_choices(kind, list(KINDS))}")
    studies: dict[str, Study] = {}
    quick_studies: dict[str, Study] = {}
    readings: list[tuple[Section, list[Layer]]] = [
        (getattr(outline, key), [(key, content.get(key, {}))]) for key in ("claims", "sweep")
    ]
    for group in ("studies", "extra_studies"):
        for name, own in getattr(outline, group).items():
            if name.lower() in RESERVED_NAMES or name.lower() in map(str.lower, studies):
                raise InputError(f"{group}.{name}: that name is taken. Choose another.")
            kind = own.get("kind")
            if kind not in list(KINDS):
                raise InputError(f"{group}.{name}.kind: {kind!r} is no kind. {_choices(kind, list(KINDS))}")
            layers: list[Layer] = [
                (f"defaults.{each}", outline.defaults.get(each, {})) for each in lineage(kind)
            ]
            layers.append((f"{group}.{name}", own))
            studies[name] = validated(study_class(kind), layers)
            shrunk = (f"quick.{name}", outline.quick.get(name, {"seeds": min(2, studies[name].seeds)}))
            quick_studies[name] = validated(study_class(kind), [*layers, shrunk])
            readings += [(studies[name], layers), (quick_studies[name], [*layers, shrunk])]
    for name in outline.quick.keys() - studies:
        raise InputError(f"quick.{name}: there is no such study. {_choices(name, list(studies))}")
    for path, names in outline.claims.studies_named().items():
        for name in set(names) - studies.keys():
            raise InputError(f"{path}: there is no study {name!r}. {_choices(name, list(studies))}")
    refuse_idle_settings(readings)
    return Params(outline, studies, quick_studies)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` applied: mappings merge key by key, and anything else is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both_mappings else value
    return result


def changed(settings: ModelT, changes: Mapping[str, Any], origin: str = "") -> ModelT:
    """A checked copy of `settings` with nested `changes`, which errors place at `origin` in the file."""
    return validated(type(settings), [("", settings.model_dump(mode="json")), (origin, changes)])


def validated(model: type[ModelT], layers: Sequence[Layer]) -> ModelT:
    """Merge and check the layers. Each problem is reported at the path where the user wrote it."""
    content: dict[str, Any] = {}
    for _, layer in layers:
        content = merged(content, layer)
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise InputError("\n".join(_explain(problem, model, layers) for problem in error.errors())) from None


def _explain(problem: Any, model: type[BaseModel], layers: Sequence[Layer]) -> str:
    location = [part for part in problem["loc"] if part != "[key]" and part not in TASK_TAGS]
    origin, _ = max(reversed(layers), key=lambda layer: _depth_reached(layer[1], location))
    path = ".".join(str(part) for part in [origin, *location] if part != "")
    if problem["type"] == "extra_forbidden":
        return f"{path}: unknown key. {_choices(location[-1], _keys_at(model, location[:-1]))}"
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem.get("ctx", {}).get("pattern") == NAME_PATTERN:
        message = "a name is up to 64 letters, digits, hyphens and underscores, the first a letter or digit"
    given = "" if isinstance(problem["input"], dict) else f" (given: {problem['input']!r:.80})"
    return f"{path}: {message}{given}."


def _depth_reached(content: Any, location: Sequence[Any]) -> int:
    if location and isinstance(content, Mapping) and location[0] in content:
        return 1 + _depth_reached(content[location[0]], location[1:])
    return 0


def _keys_at(model: type[BaseModel], location: Sequence[Any]) -> list[str]:
    for part in location:
        if part in model.model_fields:  # otherwise an index, or a key of the user's choice
            model = next(_models_in(model.model_fields[part].annotation), model)
    return list(model.model_fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _choices(given: object, allowed: list[str]) -> str:
    near = difflib.get_close_matches(str(given), allowed, n=1)
    return (f"Did you mean {near[0]}? " if near else "") + f"Allowed: {', '.join(allowed) or 'nothing'}."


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
