"""The book's figures, tables and quoted numbers, in one colour-blind-safe style."""

from .arrows import glyph, glyphs
from .figures import COLOURS, DIVERGING, gallery, style
from .page import check, quote, quoted, said, source, table
from .problems import compare, expect, grade
from .sliders import slider

__all__ = [
    "COLOURS",
    "DIVERGING",
    "check",
    "compare",
    "expect",
    "gallery",
    "glyph",
    "glyphs",
    "grade",
    "quote",
    "quoted",
    "said",
    "slider",
    "source",
    "style",
    "table",
]
