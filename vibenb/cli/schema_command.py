"""`nbvibe schema`."""

import click

from vibenb.spec.definition import json_schema
from vibenb.values import dump


@click.command()
@click.option("--cell", is_flag=True, help="Of the body of a %%vibecheck cell, in place of a suite file.")
def command(cell: bool) -> None:
    """Print the JSON Schema of a suite file, for an editor to complete and check it with."""
    click.echo(dump(json_schema("cell" if cell else "file")))
