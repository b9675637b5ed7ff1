"""The command line."""

import click

from pyfable import __version__
from pyfable.cli.commands import compile_ahead, demo, evaluate, forecast, update, verify
from pyfable.cli.conduct import Program


@click.group(
    cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="pyfable")
def main() -> None:
    """R's forecasting stack in Python.

    \b
    Exit codes:
      0    done
      1    the data or a file could not be used; nothing was written
      2    the command was mistyped
      3    done and written, but some series failed (verify: differ from R)
      130  interrupted (129 or 143 by other signals); nothing was written
    """


for command in (forecast, evaluate, update, verify, demo, compile_ahead):
    main.add_command(command)
