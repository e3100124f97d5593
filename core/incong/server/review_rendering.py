"""The templates and script of the review queue, in review_page/."""

import math
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, PackageLoader

from incong.plugins.registry import get_registry
from incong.readers.web import is_url
from incong.reports.html import LOADER, TEMPLATES, render_evidence
from incong.review.summary import Rate, format_rate
from incong.review.text import describe_version
from incong.utils.escaping import escape_control_characters, format_single_line

_AXIS_STEP_COUNT = 4
_AXIS_STEPS_PERCENT = (1, 2, 5, 10, 15, 20, 25)
_TEMPLATES = TEMPLATES.overlay(loader=ChoiceLoader([PackageLoader("incong.server", "review_page"), LOADER]))


def render_page(template_name: str, **context: Any) -> str:
    """Return the page `template_name`, rendered with `context`."""
    helpers = (
        render_evidence,
        describe_version,
        format_rate,
        format_single_line,
        is_url,
        compute_ticks,
        get_language_name,
    )
    template = _TEMPLATES.get_template(template_name)
    html = template.render(context, **{helper.__name__: helper for helper in helpers})
    return escape_control_characters(html.replace("\r\n", "\n"))


def read_script() -> bytes:
    """Return the JavaScript of the queue page."""
    return files("incong.server").joinpath("review_page", "queue.js").read_bytes()


def compute_ticks(rates: Iterable[Rate | None]) -> list[int]:
    """Return evenly spaced percentages from 0 that cover the intervals of `rates`."""
    max_percent = math.ceil(100 * max((rate.high for rate in rates if rate), default=1))
    step = next(step for step in _AXIS_STEPS_PERCENT if step * _AXIS_STEP_COUNT >= max_percent)
    return [step * index for index in range(_AXIS_STEP_COUNT + 1)]


def get_language_name(code: str) -> str:
    """Return the name of the language `code`, or `code` if its plugin is not installed."""
    language = get_registry().languages.get(code)
    return language.name if language else code
