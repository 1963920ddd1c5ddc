"""Finding a picture again by its rare words: copies, and other shots of the same thing.

A search has three stages. The query's words (`words`) vote through an inverted index (`postings`).
The best candidates must have them in the same arrangement (`geometry`). Then the two thumbnails are
laid over each other (`blocks`) and judged (`comparison`). Where many pictures share a backdrop or a
template (`scenes`), and to choose the files to keep (`keeping`), every pixel counts
(`differences`).
"""

from .comparison import EDITED, EXACT, KINDS, RELATED
from .copies import Copies
from .fingerprints import fingerprint, recognised
from .index import ImageIndex
from .keeping import stored_bytes
from .matches import Match, Matches
from .sketches import Sketch
from .traits import Traits

__all__ = [
    "EDITED",
    "EXACT",
    "KINDS",
    "RELATED",
    "Copies",
    "ImageIndex",
    "Match",
    "Matches",
    "Sketch",
    "Traits",
    "fingerprint",
    "recognised",
    "stored_bytes",
]
