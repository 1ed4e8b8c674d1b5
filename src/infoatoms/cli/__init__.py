"""The `infoatoms` command. Each subcommand imports what it needs only when it runs."""

import errno
import io
import pkgutil
import sys
from typing import Annotated

import typer

from infoatoms import __version__
from infoatoms.errors import InfoatomsError
from infoatoms.optional import explaining_missing, is_installed

COMMANDS = {
    "run": "experiments:run",
    "pid": "pid:pid",
    "arena": "arena:arena",
    "sweep": "sweep:sweep",
    "report": "experiments:report",
    "track": "experiments:track",
    "ui": "servers:ui",
    "serve": "servers:serve",
    "init": "experiments:init",
    "stage": "experiments:stage",
}

CORE_NOTE = "Only the core is installed. Every command but pid needs the whole product."

# Plain help text: rendering it with Rich would double the time that --help takes.
app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    no_args_is_help=True,
    epilog=None if is_installed("prefect") else CORE_NOTE,
)
for name, location in COMMANDS.items():
    command = pkgutil.resolve_name(f"infoatoms.cli.{location}")
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)


@app.callback(invoke_without_command=True)
def options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Measure synergy, redundancy and degeneracy in learning systems."""
    if version:
        typer.echo(__version__)
        raise typer.Exit


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every column's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with explaining_missing("This command"):
            # On Windows, a pattern for columns such as `h*` would otherwise be matched against files.
            app(prog_name="infoatoms", windows_expand_args=False)
    except InfoatomsError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            sys.exit("Error: the disk is full. Finished work is kept: free some space, and run again.")
        if error.filename is None:
            raise
        # A failed rename names our scratch file first. Windows refuses one onto a file that is open.
        sys.exit(
            f"Error: cannot use {error.filename2 or error.filename}: {error.strerror}. "
            "Check the path and its permissions, and that no other program has the file open."
        )
