"""The commands that write other systems' formats."""

import typer

app = typer.Typer()
