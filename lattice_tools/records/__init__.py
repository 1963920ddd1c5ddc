"""Results measured on the data sets, stored so that the book builds without them.

A chapter shows a record only while its code and settings are those that wrote it. Otherwise the
code runs live on the sample. Either way, the page says what the result was computed on.
"""

from .models import ship
from .origin import together
from .results import TOLERANCE, Share
from .running import Result, StaleRecordError, alike, record, recorded

__all__ = [
    "TOLERANCE",
    "Result",
    "Share",
    "StaleRecordError",
    "alike",
    "record",
    "recorded",
    "ship",
    "together",
]
