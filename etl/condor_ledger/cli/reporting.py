"""The commands that report and close months."""

import typer

app = typer.Typer()
