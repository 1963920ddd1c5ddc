"""The book's figures, tables and quoted numbers, in one colour-blind-safe style."""

from .arrows import glyph, glyphs
from .figures import COLOURS, DIVERGING, gallery, style
from .page import check, quote, quoted, said, source, table
from .sliders import slider

__all__ = [
    "COLOURS",
    "DIVERGING",
    "check",
    "gallery",
    "glyph",
    "glyphs",
    "quote",
    "quoted",
    "said",
    "slider",
    "source",
    "style",
    "table",
]
