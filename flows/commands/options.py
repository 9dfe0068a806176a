"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Config = Annotated[Path, Argument(metavar="CONFIG", help="A YAML file of settings, or a run's manifest.json.")]
DataFile = Annotated[str, Argument(metavar="FILE", help="A file, folder, glob or URL.")]
OutputPath = Annotated[str, Argument(metavar="OUTPUT", help="The folder or URL of the runs.")]
RunName = Annotated[str | None, Option("--run", metavar="RUN", help="A run other than `latest`.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in --set model.method=best. May repeat."),
]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set."""
    return {name: value for name, value in options.items() if value is not None}
