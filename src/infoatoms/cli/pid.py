"""`infoatoms pid`: `analyze` on a user's table."""

import atexit
import gc
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from infoatoms.errors import InputError
from infoatoms.files import atomic_path, write_csv, write_json

if TYPE_CHECKING:
    from infoatoms.information import Analysis

OUTPUT_SUFFIXES = (".json", ".csv", ".png", ".svg", ".pdf")
EVERY_SOURCE = ("all", "full")  # params.yaml and the metrics say "full"


def _option(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text)


def pid(
    file: Annotated[Path, typer.Argument(help="A text, Excel, Parquet, NumPy, MATLAB or HDF5 file.")],
    sources: Annotated[list[str], _option("GLOB", "Source columns: names, globs or numbers from 0.")],
    target: Annotated[list[str], _option("GLOB", "Target columns. Several make one joint variable.")],
    episodes: Annotated[str | None, _option("COLUMN", "Episode ids. Default: episode_id, if any.")] = None,
    order: Annotated[str, _option("N|all", "How many sources are decomposed together.")] = "2",
    measure: Annotated[str, _option("NAME", "imin, mmi, broja, ccs, sx or gaussian.")] = "imin",
    bins: Annotated[int | None, _option("N", "Bins for each source. Default: chosen from the data.")] = None,
    method: Annotated[str | None, _option("NAME", "How bins are placed: quantile or uniform.")] = None,
    edges: Annotated[str | None, _option("A,B,...", "The sources' bin edges, right-closed.")] = None,
    target_bins: Annotated[int | None, _option("N", "Bins for each target column.")] = None,
    target_edges: Annotated[str | None, _option("A,B,...", "The target's bin edges.")] = None,
    discrete: Annotated[bool, typer.Option("--discrete", help="Values are symbols: bin nothing.")] = False,
    sample_subsets: Annotated[int | None, _option("N", "Average over this many random subsets.")] = None,
    surrogates: Annotated[
        str | None, _option("NAME", "permutation, shift, circular, blocks or episode.")
    ] = None,
    n_surrogates: Annotated[int, _option("N", "Surrogates behind each chance level and p-value.")] = 200,
    interval: Annotated[float | None, _option("LEVEL", "Add intervals at a level such as 0.95.")] = None,
    seed: Annotated[int, _option("N", "Seeds the surrogates.")] = 0,
    labels: Annotated[list[str] | None, _option("GLOB", "Columns of categories, taken as written.")] = None,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Leave out rows with missing values, and say how many.")
    ] = False,
    decimal: Annotated[str | None, _option("MARK", "The decimal mark, if the file leaves it open.")] = None,
    encoding: Annotated[str, _option("NAME", "The encoding of a text file.")] = "utf-8",
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether a row names the columns, if in doubt."),
    ] = None,
    row_names: Annotated[
        bool, typer.Option("--row-names", help="The header has no name for the first column.")
    ] = False,
    sheet: Annotated[str | None, _option("NAME", "The sheet of a workbook.")] = None,
    dim_order: Annotated[
        str | None, _option("AXES", "The arrays' axes, such as ps: s samples, p columns, r repeated trials.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    out: Annotated[
        list[Path] | None,
        _option("FILE", "Also write .json, .csv, or a plot (.png, .svg, .pdf). Repeatable."),
    ] = None,
    subsets_out: Annotated[Path | None, _option("FILE", "Also write a CSV with a row per subset.")] = None,
) -> None:
    """Estimate synergy and redundancy among the columns of your own table."""
    _check_outputs(file, out or [], subsets_out)
    if order not in EVERY_SOURCE and not order.isdecimal():
        raise InputError(f"--order is a whole number or 'all', not {order!r}.")
    settings = {
        "order": None if order in EVERY_SOURCE else int(order),
        "measure": measure,
        "bins": bins,
        "method": method,
        "edges": _numbers(edges),
        "target_bins": target_bins,
        "target_edges": _numbers(target_edges),
        "discrete": discrete,
        "sample_subsets": sample_subsets,
        "surrogates": surrogates,
        "n_surrogates": n_surrogates,
        "interval": interval,
        "seed": seed,
    }
    _collect_garbage_rarely()
    from infoatoms.recordings import TableOptions, read_table

    options = TableOptions(
        sources,
        target,
        episodes,
        labels or (),
        drop_missing,
        decimal,
        encoding,
        header,
        row_names,
        sheet,
        dim_order,
    )
    table = read_table(file, options)
    for note in table.notes:
        typer.echo(f"Note: {note}", err=True)
    result = _analyze(table.sources, table.target, table.episodes, settings)
    typer.echo(json.dumps(result.to_dict(), indent=2) if as_json else result)
    for path in out or []:
        _write(result, path)
    if subsets_out:
        subsets = result.corrected.to_frame()
        write_csv(subsets_out, subsets.assign(sources=[" & ".join(map(str, s)) for s in subsets["sources"]]))


def _collect_garbage_rarely() -> None:
    """On a small file, a quarter of the time would go on scanning the objects that imports create."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _check_outputs(file: Path, out: list[Path], subsets_out: Path | None) -> None:
    for path in out:
        if path.suffix.lower() not in OUTPUT_SUFFIXES:
            raise InputError(f"--out {path} must end in one of {', '.join(OUTPUT_SUFFIXES)}.")
    for path in filter(None, [*out, subsets_out]):
        if path.exists() and file.exists() and path.samefile(file):
            raise InputError(f"Writing to {path} would overwrite your data. Choose another name.")
    if subsets_out and subsets_out.resolve() in map(Path.resolve, out):
        raise InputError(f"--out and --subsets-out both name {subsets_out}. Choose two names.")


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError as error:
        raise InputError(
            f"Give edges as numbers with commas between, as in 0,2.5,5; not {text!r}."
        ) from error


def _analyze(sources: Any, target: Any, episodes: Any, settings: dict[str, Any]) -> "Analysis":
    from infoatoms.information import analyze

    try:
        return analyze(sources, target, episodes=episodes, **settings)
    except InputError as error:  # its advice names keyword arguments; here they are options
        advice = str(error).replace("order=None", "order=all").replace("discrete=True", "--discrete")
        advice = re.sub(rf"\b({'|'.join([*settings, 'episodes'])})=", r"--\1 ", advice)
        for name in (name for name in settings if "_" in name):
            advice = re.sub(rf"(--)?\b{name}\b", f"--{name.replace('_', '-')}", advice)
        raise InputError(advice) from error


def _write(result: "Analysis", path: Path) -> None:
    if path.suffix.lower() == ".json":
        write_json(path, result.to_dict())
    elif path.suffix.lower() == ".csv":
        write_csv(path, result.to_frame())
    else:
        import matplotlib.pyplot as plt

        from infoatoms.report.plots import plot_analysis

        plt.switch_backend("agg")
        figure = plot_analysis(result)
        with atomic_path(path) as scratch:
            figure.savefig(scratch, dpi=150)
        plt.close(figure)
