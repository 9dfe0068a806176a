"""The templates, which escape every text that they are given."""

import base64
import hashlib
import math
from functools import cache
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from pydantic_core import to_json

from arimaflow.data.ragged import Floats
from arimaflow.report import words
from arimaflow.report.blocks import Chart

_DIGITS = 5


def render(template: str, **values: Any) -> str:
    """Fill in one of the templates."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("arimaflow.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(zip=zip)
    environment.filters.update(amount=words.amount, chart_json=_chart_json, digest=_digest)
    return environment


def _chart_json(chart: Chart) -> Markup:
    """JSON with no `<` in it, which therefore cannot end the element that holds it."""
    return Markup(to_json(chart, fallback=_short, inf_nan_mode="null").replace(b"<", b"\\u003c").decode())


def _short(values: Floats) -> list[float]:
    """Values without the decimals that are too fine for their range."""
    span = float(np.fmax.reduce(values) - np.fmin.reduce(values)) or abs(values[0])
    if not 1e-17 < span < math.inf:
        return values.tolist()
    scale = 10.0 ** max(0, _DIGITS - math.ceil(math.log10(span)))
    return (np.rint(values * scale) / scale).tolist()


def _digest(script: str) -> str:
    """How a content security policy names the one script that may run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
