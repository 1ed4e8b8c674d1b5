"""Sphinx settings for `make docs`, which builds the manual from the Markdown here and from the docstrings."""

from pydantic import BaseModel
from typer.testing import CliRunner

from infoatoms import __version__, cli

project = "infoatoms"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
html_theme = "furo"
html_title = f"infoatoms {release}"
html_show_copyright = False

myst_heading_anchors = 3  # the same anchors as GitHub's, so that links work in both places
default_role = "code"
maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"

autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
numpydoc_show_class_members = False


def add_command_help(app, page, source):
    """The reference of the command line is each command's own `--help`."""
    if page != "reference/command-line":
        return
    for command in cli.COMMANDS:
        shown = CliRunner().invoke(cli.app, [command, "--help"], prog_name="infoatoms", terminal_width=88)
        if shown.exit_code:
            raise RuntimeError(f"`infoatoms {command} --help` failed: {shown.output}")
        source[0] += f"\n## `infoatoms {command}`\n\n```text\n{shown.output}```\n"


def plain_settings(app, what, name, documented, options, signature, returns):
    """Show a section of settings as its keys and their defaults, without pydantic's constraints."""
    if not (isinstance(documented, type) and issubclass(documented, BaseModel)):
        return None
    keys = []
    for key, field in documented.model_fields.items():
        if field.is_required():
            keys.append(key)
            continue
        default = field.get_default(call_default_factory=True, validated_data={})
        keys.append(f"{key}={'...' if isinstance(default, BaseModel) else repr(default)}")
    return f"(*, {', '.join(keys)})" if keys else "()", None


def setup(app):
    app.connect("autodoc-process-signature", plain_settings)
    app.connect("source-read", add_command_help)
