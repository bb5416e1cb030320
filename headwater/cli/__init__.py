"""The `headwater` command. Each command imports the engine only when it runs, so that `--help` is quick."""

import sys
import warnings

import typer

from headwater.cli.bake import bake
from headwater.cli.compile import compile_command
from headwater.cli.export import export
from headwater.cli.inspect import inspect
from headwater.cli.interrupts import exit_on_interrupt
from headwater.cli.map import map_command
from headwater.cli.new import new
from headwater.cli.new_plugin import new_plugin
from headwater.cli.pack import pack
from headwater.cli.plugins import plugins
from headwater.cli.presets import presets
from headwater.cli.query import query
from headwater.cli.schema import schema
from headwater.cli.shot import shot
from headwater.cli.sites import sites
from headwater.cli.walk import walk
from headwater.errors import HeadwaterError, HeadwaterWarning

app = typer.Typer(
    help="Generate a world, and walk in it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(walk)
app.command()(shot)
app.command("map")(map_command)
app.command()(query)
app.command()(sites)
app.command()(export)
app.command()(bake)
app.command()(presets)
app.command()(new)
app.command()(schema)
app.command()(inspect)
app.command()(plugins)
app.command("new-plugin")(new_plugin)
app.command()(pack)
app.command("compile")(compile_command)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"headwater: {message}", file=sys.stderr)


def main() -> None:
    warnings.showwarning = _show_warning
    warnings.simplefilter("always", HeadwaterWarning)  # a world that is watched warns at each save
    try:
        with exit_on_interrupt():
            app(prog_name="headwater")
    except HeadwaterError as error:
        print(f"headwater: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.filename is None:
            raise
        print(f"headwater: {error.filename}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
