"""`infoatoms arena`: list, draw, animate or export a task's arenas."""

import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, repeat
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from infoatoms.errors import InputError

ACTION_NAMES = {"none": 0, "right": 1, "left": 2, "forward": 3, "backward": 6}


def arena(
    task: Annotated[str, typer.Argument(help="A built-in task such as xor2-d10, or an arena file.")],
    picture: Annotated[
        Path | None, typer.Option(help="Draw up to 64 arenas from above, to a PNG, SVG or PDF file.")
    ] = None,
    animation: Annotated[
        Path | None, typer.Option(help="Play up to 2,000 steps of one episode, and save them as a GIF.")
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(help="Write arena files for Unity to this folder. No other file is replaced."),
    ] = None,
    index: Annotated[
        int | None, typer.Option("--arena", help="List, draw or play only this arena, counting from 0.")
    ] = None,
    actions: Annotated[
        str | None,
        typer.Option(
            help="For --animation: 'random', or a list such as right*15,forward whose last entry repeats. "
            f"An entry is 0 to 8, or one of {', '.join(ACTION_NAMES)}. Default: forward."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of random items and random actions.")] = 0,
    rays_per_side: Annotated[int, typer.Option(help="Rays on each side of the front one.")] = 1,
    ray_max_degrees: Annotated[
        float, typer.Option(help="The outermost ray's angle from the front, in degrees.")
    ] = 90,
) -> None:
    """List a task's arenas, draw them, animate an episode, or write them out for the Unity player."""
    from infoatoms.arena import ArenaWarning, load_task, write_task

    _check_suffix(picture, ".png", ".svg", ".pdf")
    _check_suffix(animation, ".gif")
    script = _script(actions or "forward", seed)
    if actions and not animation:
        raise InputError("--actions are played only in an animation. Add --animation episode.gif.")
    with warnings.catch_warnings():
        warnings.simplefilter("always", ArenaWarning)
        warnings.showwarning = lambda message, *_, **__: typer.echo(f"Warning: {message}", err=True)
        loaded = load_task(task)
        if export:
            typer.echo(f"Wrote {len(write_task(loaded, export))} arena files to {export}")
            if not (picture or animation):
                return

        from infoatoms.arena import ArenaEnv
        from infoatoms.arena.envs.drawing import save_animation, save_picture

        env = ArenaEnv(loaded, rays_per_side, ray_max_degrees)
        if picture:
            save_picture(env, picture, index, seed)
            typer.echo(f"Wrote {picture}")
        if animation:
            played = save_animation(env, animation, script, index or 0, seed)
            typer.echo(
                "Wrote {}: {outcome} after {steps} steps, reward {reward:.3f}".format(animation, **played)
            )
        if not (picture or animation):
            for number in range(len(loaded.arenas)) if index is None else [index]:
                env.reset(seed=seed, options={"arena": number})
                plan = loaded.arenas[number]
                spawned = Counter(item.name for item in plan.items) - Counter(
                    i.name for i in env.dropped_items
                )
                listed = ", ".join(f"{copies} {name}" for name, copies in spawned.items())
                merged = "  (merges with the next)" if plan.merges_next else ""
                typer.echo(f"{number}  {plan.name}  t={plan.time_limit:g}  {listed}{merged}")


def _check_suffix(path: Path | None, *suffixes: str) -> None:
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} must end in {' or '.join(suffixes)}.")


def _script(actions: str, seed: int) -> Iterator[int]:
    if actions == "random":
        random = Random(seed)
        return (random.randrange(9) for _ in count())
    known = ACTION_NAMES | {str(action): action for action in range(9)}
    runs = []
    for entry in actions.replace(" ", "").split(","):
        name, _, times = entry.partition("*")
        if name not in known or not (times or "1").isdecimal() or len(times) > 9:
            raise InputError(
                f"{entry!r} is not an action. Use 0 to 8 or {', '.join(ACTION_NAMES)}: right*15,forward."
            )
        runs.append(repeat(known[name], int(times or 1)))
    return chain(*runs, repeat(known[name]))
