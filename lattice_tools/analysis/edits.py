"""The edits that copies of a photograph go through, for testing a detector of copies."""

import io
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from lattice_core.images import ImageLike, as_colour

#: A function of a picture, and of random numbers that place a crop or choose a direction.
Edit = Callable[[Image.Image, np.random.Generator], Image.Image]


def _jpeg(picture: Image.Image, quality: int) -> Image.Image:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return Image.open(file).convert("RGB")


def _crop(share: float) -> Edit:
    def crop(picture: Image.Image, random: np.random.Generator) -> Image.Image:
        left, top = random.random(2) * (1 - share) * picture.size
        box = left, top, left + share * picture.width, top + share * picture.height
        return picture.resize(picture.size, box=box)

    return crop


def _turn(degrees: float) -> Edit:
    return lambda x, random: x.rotate(random.choice([-degrees, degrees]), Image.Resampling.BICUBIC)


def _blur(picture: Image.Image, _: object) -> Image.Image:
    return ImageEnhance.Brightness(picture).enhance(1.3).filter(ImageFilter.GaussianBlur(1.5))


def _all_at_once(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    return _crop(0.8)(_turn(8)(ImageOps.mirror(picture), random), random)


def _caption(picture: Image.Image, _: object) -> Image.Image:
    picture, (width, height) = picture.copy(), picture.size
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(0.09 * height)
    pen.rectangle((0, 0.84 * height, width, height), "white")
    pen.text((0.03 * width, 0.86 * height), "A day out, last summer", "black", font)
    return picture


def _watermark(picture: Image.Image, _: object) -> Image.Image:
    mark, (width, height) = Image.new("RGBA", picture.size), picture.size
    font = ImageFont.load_default(0.13 * width)
    for top in 0.1, 0.42, 0.74:
        place = 0.08 * width, top * height
        ImageDraw.Draw(mark).text(place, "SAMPLE stock", (255, 255, 255, 110), font)
    return Image.alpha_composite(picture.convert("RGBA"), mark).convert("RGB")


def _noisy(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    noisy = np.asarray(picture) + random.normal(0, 25, (picture.height, picture.width, 1))
    return _jpeg(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), 10)


def _slanted(picture: Image.Image, margin: float = 0.0) -> Image.Image:
    """View a picture in perspective, with its far edge 70% as long as its near one."""
    width, height = picture.size
    near, far = margin, margin + 0.21 * (1 + 2 * margin)
    corners = [(-far, -margin), (-near, 1 + margin), (1 + near, 1 + margin), (1 + far, -margin)]
    view = (np.array(corners) * (width, height)).astype(np.float64)
    frame = np.array([(0, 0), (0, height), (width, height), (width, 0)])
    rows = []
    for (x, y), (u, v) in zip(frame, view):
        rows += [(x, y, 1, 0, 0, 0, -u * x, -u * y), (0, 0, 0, x, y, 1, -v * x, -v * y)]
    homography = np.linalg.solve(np.array(rows), view.ravel()).tolist()
    return picture.transform(
        picture.size, Image.Transform.PERSPECTIVE, homography, Image.Resampling.BICUBIC
    )


def _print_on_a_desk(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """Imitate a photograph of a print: from further off, slanted, turned and unevenly lit."""
    seen = _turn(10)(_slanted(picture, margin=0.2), random).filter(ImageFilter.GaussianBlur(1))
    light = np.linspace(0.6, 1, picture.width)[:, None]
    return Image.fromarray((np.asarray(seen) * light).astype(np.uint8))


def _half_covered(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    picture, left = picture.copy(), int(random.integers(picture.width // 2))
    picture.paste("grey", (left, 0, left + picture.width // 2, picture.height))
    return picture


#: Twelve changes of size, framing and tone.
EDITS: dict[str, Edit] = {
    "half size, JPEG 40": lambda x, _: _jpeg(x.resize((x.width // 2, x.height // 2)), 40),
    "mirrored": lambda x, _: ImageOps.mirror(x),
    "a quarter turn": lambda x, _: x.rotate(90, expand=True),
    "cropped to 90%": _crop(0.9),
    "cropped to 70%": _crop(0.7),
    "cropped to 50%": _crop(0.5),
    "letterboxed": lambda x, _: ImageOps.pad(x, (max(x.size), max(x.size))),
    "squashed to a square": lambda x, _: x.resize((min(x.size), min(x.size))),
    "turned 5°": _turn(5),
    "turned 15°": _turn(15),
    "brighter and blurred": _blur,
    "mirrored, turned 8°, cropped to 80%": _all_at_once,
}
#: Some that add or remove things, and two harder ones.
FURTHER_EDITS: dict[str, Edit] = {
    "grey": lambda x, _: x.convert("L"),
    "captioned": _caption,
    "with a border": lambda x, _: ImageOps.expand(x, x.width // 6, "white"),
    "watermarked all over": _watermark,
    "turned 40°": _turn(40),
    "cropped to 30%": _crop(0.3),
}
#: Kinds of edit on which no threshold of the search was set.
UNFORESEEN_EDITS: dict[str, Edit] = {
    "noisy, JPEG 10": _noisy,
    "half covered": _half_covered,
    "seen at a slant": lambda x, _: _slanted(x),
    "a print on a desk": _print_on_a_desk,
}
ALL_EDITS = EDITS | FURTHER_EDITS | UNFORESEEN_EDITS


class EditedSet(NamedTuple):
    """Photographs, followed by an edited copy of each of the first ones."""

    #: The pictures, in RGB.
    pictures: list[NDArray[np.uint8]]
    #: The number of the photograph that each picture shows.
    sources: NDArray[np.intp]
    #: The name of each picture's edit, or "" for a photograph.
    edits: NDArray[np.str_]

    @classmethod
    def of(cls, photographs: Sequence[ImageLike], edits: Iterable[str], each: int) -> "EditedSet":
        """Shuffle the photographs, and save up to ``each`` copies by each named edit at JPEG 75."""
        random = np.random.default_rng(0)
        pictures = [as_colour(photographs[n]) for n in random.permutation(len(photographs))]
        names = (list(edits) * each)[: len(pictures)]
        for number, name in enumerate(names):
            copy = ALL_EDITS[name](Image.fromarray(pictures[number]), random)
            pictures.append(np.asarray(_jpeg(copy, 75)))
        sources = np.concatenate([np.arange(len(photographs)), np.arange(len(names))])
        return cls(pictures, sources, np.array([""] * len(photographs) + names))

    def found(self, pairs: NDArray) -> dict[str, float]:
        """Return the percentage of each kind of copy that these pairs join to its photograph."""
        true = pairs[self.sources[pairs[:, 0]] == self.sources[pairs[:, 1]]]
        joined = np.isin(np.arange(len(self.pictures)), true)
        names = filter(None, dict.fromkeys(self.edits.tolist()))
        return {name: 100 * float(joined[self.edits == name].mean()) for name in names}

    def wrongly_joined(self, pairs: NDArray) -> NDArray[np.intp]:
        """Return the pairs of different photographs that are joined, themselves or by copies."""
        ends = np.unique(np.sort(self.sources[pairs]), axis=0)
        return ends[ends[:, 0] != ends[:, 1]]

    def false_links(self, pairs: NDArray) -> int:
        """Count the pairs that are `wrongly_joined`."""
        return len(self.wrongly_joined(pairs))
