"""What a search gives: each match, where it lies, and a picture of that."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._base.html import data_url, render
from ..drawing import outlined, side_by_side
from .search import Link
from .sketches import Sketch
from .warping import corners, scaling

_ENLARGED = 1.5  # thumbnails are drawn at this multiple of their size


@dataclass(frozen=True)
class Match:
    """An image of an `ImageIndex` that matches the one searched for, the query."""

    #: The image's place in the order of adding.
    number: int
    #: Its name.
    name: str
    #: "exact" for the same pixels, "edited" for the same photograph, or "related" for another
    #: shot of the same thing.
    kind: str
    #: From 0 to 1: the share of their common detail that agrees, times its correlation.
    score: float
    #: The 3 x 3 affine matrix that takes (x, y, 1) in the query's pixels to this image's pixels.
    transform: NDArray[np.float64] = field(repr=False, compare=False)
    _sketches: tuple[Sketch, Sketch] = field(repr=False, compare=False)

    @classmethod
    def of(cls, query: Sketch, found: Sketch, name: str, link: Link) -> "Match":
        """Describe a link from the sketch of a query to that of an image in the index."""
        to_thumbnail = scaling(query.shape, query.thumbnail.shape)
        to_pixels = scaling(found.thumbnail.shape, found.shape)
        transform = to_pixels @ link.transform @ to_thumbnail
        return cls(link.other, name, link.kind, link.score, transform, (query, found))

    @property
    def corners(self) -> NDArray[np.float64]:
        """The (x, y) in this image of the query's corners, from its top left to its bottom left."""
        return corners(self._sketches[0].shape, self.transform)

    def draw(
        self, query: Image.Image | None = None, found: Image.Image | None = None
    ) -> Image.Image:
        """Show the query and this image, each with the outline of the other.

        The two pictures may be given at any size. By default they are the grey thumbnails.
        """
        first, second = self._sketches
        sides = (
            (query, first, corners(second.shape, np.linalg.inv(self.transform))),
            (found, second, self.corners),
        )
        panels = []
        for given, sketch, outline in sides:
            height, width = sketch.thumbnail.shape
            size = round(_ENLARGED * width), round(_ENLARGED * height)
            picture = (given or Image.fromarray(sketch.thumbnail)).resize(size)
            panels.append(outlined(picture, outline * size / sketch.shape[::-1]))
        return side_by_side(panels)

    def _repr_html_(self) -> str:
        caption = f"{self.name}: {self.kind}, {self.score:.2f}"
        return render("outputs", "match", data_url(self.draw(), "PNG"), caption)


class Matches(list[Match]):
    """A list of matches, which a notebook shows as pictures."""

    def _repr_html_(self) -> str:
        return "".join(match._repr_html_() for match in self) or "<p>No match.</p>"
