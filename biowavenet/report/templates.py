"""The pages' templates, in which users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

TEMPLATES = Environment(
    loader=PackageLoader("biowavenet.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
