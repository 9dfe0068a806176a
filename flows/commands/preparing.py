"""Commands that prepare data and configs, and fit nothing."""

import json
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from arimaflow.data.config import load_config
from arimaflow.data.config.schema import config_schema
from arimaflow.data.errors import ConfigError
from arimaflow.flows.commands.options import Config, DataFile, Overrides, given

Coefficients = Annotated[list[str] | None, Option(metavar="A,B,...", help="Coefficients, from lag 1.")]


def init(
    file: DataFile,
    horizon: Annotated[int | None, Option(help="Periods to forecast. By default, to suit the frequency.")] = None,
    output: Annotated[Path, Option(metavar="CONFIG", help="The config to write.")] = Path("arimaflow.yaml"),
    overrides: Overrides = None,
) -> None:
    """Write a config that pins how a data file is read."""
    if output.exists():
        raise ConfigError(f"{output} exists. Remove it, or name another file with --output.")
    from arimaflow.run.onboarding import draft_config

    text, description = draft_config(
        output.absolute().parent, given(input={"path": file}, horizon=horizon), overrides or ()
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(text, encoding="utf-8")
    print(f"{description}\n\nWrote {output}. Next: arimaflow run {shlex.quote(str(output))}")


def check(config: Config, overrides: Overrides = None) -> None:
    """Validate a config, and say how its data is read and repaired."""
    settings = load_config(config, overrides or ())
    from arimaflow.run.onboarding import check_input

    print(f"{check_input(settings)}\n\n{config} is valid.")


def sample(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Write example configs to DIR, and their data to DIR/data."""
    from arimaflow.samples.examples import write_samples

    write_samples(folder / "data")
    for example in files("arimaflow.configs").iterdir():
        target = folder / example.name
        if example.name.endswith((".yaml", ".json")) and not target.exists():
            target.write_bytes(example.read_bytes())
    print(f"Wrote the examples. Next: arimaflow run {shlex.quote(str(folder / 'demo.yaml'))}")


def simulate(
    output: Annotated[str, Option(metavar="FILE", help="A .csv or .parquet file.")] = "simulated.csv",
    series: Annotated[int | None, Option(help="How many series.  [default: 1]")] = None,
    length: Annotated[int | None, Option(help="Points in each.  [default: 120]")] = None,
    ar: Coefficients = None,
    ma: Coefficients = None,
    sar: Coefficients = None,
    sma: Coefficients = None,
    season: Annotated[int | None, Option(help="The seasonal lag.")] = None,
    d: Annotated[int | None, Option("--d", help="Ordinary differences.")] = None,
    seasonal_d: Annotated[int | None, Option("--D", help="Seasonal differences.")] = None,
    mean: Annotated[float | None, Option(help="The level.")] = None,
    drift: Annotated[float | None, Option(help="The change per period.")] = None,
    sigma: Annotated[float | None, Option(help="The innovations' standard deviation.  [default: 1]")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same series.  [default: 0]")] = None,
    frequency: Annotated[str | None, Option(help="A pandas alias, such as MS. By default, integer time.")] = None,
    start: Annotated[str | None, Option(help="The first date.  [default: 2000-01-01]")] = None,
) -> None:
    """Write seeded random series from ARIMA coefficients."""
    polynomials = given(ar=_numbers(ar), ma=_numbers(ma), sar=_numbers(sar), sma=_numbers(sma))
    model = given(season=season, d=d, D=seasonal_d, mean=mean, drift=drift, sigma=sigma)
    shape = given(series=series, length=length, seed=seed, frequency=frequency, start=start)
    from arimaflow.samples.simulation import write_simulation

    write_simulation(output, **polynomials, **model, **shape)
    print(Path(output).absolute())


def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    print(json.dumps(config_schema(), indent=1))


def _numbers(texts: list[str] | None) -> list[float]:
    try:
        return [float(number) for text in texts or () for number in text.split(",")]
    except ValueError:
        raise BadParameter("write coefficients as numbers between commas, such as 0.5,-0.2") from None
