"""The command line."""

import click

from pyfable import __version__
from pyfable.cli.demo import demo


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pyfable")
def main() -> None:
    """R's forecasting stack in Python."""


main.add_command(demo)
