"""Fill in the HTML pages that the kit writes. What goes in is escaped, and so stays text."""

from typing import Any


def rendered(template: str, **values: Any) -> str:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("fairlearnkit.teaching"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template(template).render(values)
