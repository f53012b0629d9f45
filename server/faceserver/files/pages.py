"""HTML pages from templates."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_PAGES = Environment(  # which compiles each template once
    loader=PackageLoader("faceserver", "pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(template: str, **values: Any) -> bytes:
    """One of the templates in `faceserver/pages`. Values are escaped."""
    return _PAGES.get_template(template).render(values).encode(errors="replace")
