"""HTML from the macros in ``templates/``. Jinja2 escapes every value that they are given."""

import base64
from functools import cache
from io import BytesIO
from typing import Any

from PIL import Image


def render(template: str, macro: str, /, *values: Any, **named: Any) -> str:
    """Call one macro of ``templates/TEMPLATE.html``."""
    return str(getattr(_macros(template), macro)(*values, **named))


def data_url(picture: Image.Image, format: str, **options: Any) -> str:
    """Return an address that holds the picture itself, so that a page needs no other file."""
    file = BytesIO()
    picture.save(file, format, **options)
    return f"data:image/{format.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"


@cache
def _macros(template: str) -> Any:
    import jinja2  # slow to import

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lattice_tools"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template(f"{template}.html").module
