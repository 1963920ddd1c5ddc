"""The book's figures, tables and quoted numbers, in one colour-blind-safe style."""

from .arrows import glyph, glyphs
from .figures import COLOURS, DIVERGING, gallery, style
from .page import quote, slider, table

__all__ = [
    "COLOURS",
    "DIVERGING",
    "gallery",
    "glyph",
    "glyphs",
    "quote",
    "slider",
    "style",
    "table",
]
