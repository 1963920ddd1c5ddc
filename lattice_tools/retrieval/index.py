"""`ImageIndex`: finding a picture again, however it has been edited."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from operator import length_hint
from typing import Any, Self

import numpy as np

from lattice_core._base.checks import whole_number
from lattice_core.images import ImageLike, is_one_image
from lattice_core.runner import Skip, Threads, map_usable, runner

from ..preparation import Prepared
from .comparison import RELATED
from .copies import Copies
from .matches import Match, Matches
from .postings import MAX_PICTURES, WORDS
from .scenes import best_links
from .search import Link, Searcher
from .sketches import Sketch
from .words import Words, index_words


class ImageIndex:
    """Finds copies of images by their rare words. It needs no training.

    A copy may be resized, cropped, turned, mirrored, recoloured, compressed or captioned. An index
    holds a grey thumbnail and the name of every image, so share it only as you would the images.

    Parameters
    ----------
    threads : int, optional
        By default ``LATTICE_THREADS``, or all cores. No result depends on it.
    scheduler : str or distributed.Client, optional
        A Dask scheduler on which `add` reads and sketches the images.

    Attributes
    ----------
    names : list of str
        The name of each image. Its place in this list is its number.

    Examples
    --------
    >>> import lattice_core as lc
    >>> from lattice_tools.datasets import photograph
    >>> cat, cup = photograph("chelsea"), photograph("coffee")
    >>> index = lc.ImageIndex().add([cat, cup, cup[:, ::-1]], names=["cat", "cup", "mirrored"])
    >>> [(match.name, match.kind) for match in index.search(cat[40:260, 100:400])]
    [('cat', 'edited')]
    >>> index.groups()
    [[1, 2]]
    """

    def __init__(self, threads: int | None = None, scheduler: Any = None) -> None:
        self.threads, self.scheduler = threads, scheduler
        self.names: list[str] = []
        self._sketches: list[Sketch] = []

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<ImageIndex of {len(self):,} images>"

    def add(
        self,
        images: Iterable[ImageLike],
        names: Iterable[str] | None = None,
        skip: Skip | None = None,
    ) -> Self:
        """Sketch some images, and return the index. If this fails, none of them is added.

        Parameters
        ----------
        images : iterable of paths or arrays
            They are read one at a time, and are not kept.
        names : iterable of str, optional
            By default a file is named by its path, and an array by its number.
        skip : callable, optional
            It gets the error of each unusable image, which is then left out. Without it they raise.
        """
        if is_one_image(images):
            raise ValueError("add takes a list of images: put a single image in brackets")
        paths: dict[int, str] = {}

        def numbered() -> Iterator[tuple[int, ImageLike]]:
            for row, image in enumerate(images):
                if len(self) + row >= MAX_PICTURES:
                    raise ValueError(f"an index holds at most {MAX_PICTURES:,} images")
                paths[row] = os.fspath(image) if isinstance(image, str | os.PathLike) else ""
                yield row, image

        where, total = runner(self.threads, self.scheduler), length_hint(images)
        sketches = dict(map_usable(_sketch, numbered(), where, "sketching", skip, total=total))
        given = paths if names is None else dict(enumerate(map(str, names)))
        if len(given) != len(paths):
            raise ValueError(f"there are {len(paths)} images but {len(given)} names")
        self.names += [given[row] or str(n) for n, row in enumerate(sketches, len(self))]
        self._sketches += sketches.values()
        for stale in "_searcher", "copies":
            vars(self).pop(stale, None)
        return self

    def search(self, image: ImageLike, limit: int = 10) -> Matches:
        """Return up to ``limit`` images that match this one: exact, then edited, then related."""
        return self._matches(self._searcher, whole_number("limit", limit), _sketch(image, 0))

    def search_all(
        self, images: Iterable[ImageLike], limit: int = 1, skip: Skip | None = None
    ) -> Iterator[tuple[int, Matches]]:
        """Do `search` on all threads. Yield the place of each usable image, and its matches."""
        find = partial(self._matches, self._searcher, whole_number("limit", limit))
        return map_usable(
            partial(_sketch, words=0),
            enumerate(images),
            Threads(self.threads),
            "searching",
            skip,
            lambda _, query: find(query),
            total=length_hint(images),
        )

    def joined_with(self, files: Sequence[str], skip: Skip | None = None) -> "ImageIndex":
        """Return an index of the images here that some files match best, and then of those files.

        Its only links are those matches, so each of its groups has one image from here.
        """
        searcher = self._searcher

        def matches(_: int, query: Sketch) -> list[tuple[Sketch, Link]]:
            """Only a file that has a match joins the index, and so needs its words."""
            return [
                (query._replace(words=index_words(query.thumbnail, WORDS)), link)
                for link in best_links(searcher, query, 1)
            ]

        found = map_usable(
            partial(_sketch, words=0),
            list(enumerate(files)),
            Threads(self.threads),
            "searching",
            skip,
            matches,
        )
        matched = [(files[row], query, link) for row, own in found for query, link in own]
        places = {old: new for new, old in enumerate(dict.fromkeys(x.other for _, _, x in matched))}
        index = ImageIndex(self.threads)
        index.names = [self.names[old] for old in places]
        index._sketches = [self._sketches[old] for old in places]
        links: list[list[Link]] = [[] for _ in places]
        for file, query, link in matched:
            index.names.append(file)
            index._sketches.append(query)
            links.append([link._replace(other=places[link.other])])
        index.copies = Copies(index._sketches, self.threads, links)
        return index

    def groups(self, weakest: str = RELATED) -> list[list[int]]:
        """List the numbers of the images in each group of two or more.

        A chain of matches makes a group. With ``weakest="edited"``, related shots stay apart.
        """
        members: dict[int, list[int]] = {}
        for number, group in enumerate(self.copies.groups(weakest).tolist()):
            members.setdefault(group, []).append(number)
        return [numbers for numbers in members.values() if len(numbers) > 1]

    def best_matches(self) -> dict[int, Match]:
        """Return the strongest match that was found for each image within the index, if any."""
        sketches = self._sketches
        return {
            number: Match.of(sketches[number], sketches[link.other], self.names[link.other], link)
            for number, link in self.copies.best.items()
        }

    @cached_property
    def copies(self) -> Copies:
        """The links among the images, which are found on first use."""
        return Copies(self._sketches, self.threads)

    def state(self) -> dict[str, Any]:
        """Return the names and the sketches, for `lattice_core.save`."""
        sketches = self._sketches
        nothing = Words(np.empty(0, np.uint32), np.empty((0, 4), np.float16))
        hashes, places = map(np.concatenate, zip(nothing, *(x.words for x in sketches)))
        return {
            "names": np.array(self.names, str),
            "digests": np.array([x.digest for x in sketches], np.uint64),
            "shapes": np.array([x.shape for x in sketches], np.int64).reshape(-1, 2),
            "thumbnails": [x.thumbnail for x in sketches],
            "counts": np.array([len(x.words.hashes) for x in sketches], np.int64),
            "hashes": hashes,
            "places": places,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild from `state`."""
        _check(state)
        ends = np.cumsum(state["counts"])
        words = map(Words, *(np.split(state[name], ends)[:-1] for name in ("hashes", "places")))
        shapes = map(tuple, state["shapes"].tolist())
        index = cls()
        index.names = state["names"].tolist()
        index._sketches = list(
            map(Sketch, state["digests"].tolist(), shapes, state["thumbnails"], words)
        )
        return index

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self._sketches)

    def _matches(self, searcher: Searcher, limit: int, query: Sketch) -> Matches:
        sketches, links = self._sketches, best_links(searcher, query, limit)
        return Matches(Match.of(query, sketches[x.other], self.names[x.other], x) for x in links)


def _sketch(image: ImageLike, words: int = WORDS) -> Sketch:
    return Sketch.of(Prepared(image), words)


def _check(state: dict[str, Any]) -> None:
    """Raise ValueError unless the kernels can trust a saved state."""
    count, total = len(state["thumbnails"]), state["counts"].sum()
    expected = {
        "digests": (np.uint64, (count,)),
        "shapes": (np.int64, (count, 2)),
        "counts": (np.int64, (count,)),
        "hashes": (np.uint32, (total,)),
        "places": (np.float16, (total, 4)),
    }
    for name, (dtype, shape) in expected.items():
        if (state[name].dtype, state[name].shape) != (dtype, shape):
            raise ValueError(f"its {name} have the wrong type or number")
    if state["names"].dtype.kind != "U" or state["names"].shape != (count,):
        raise ValueError("every image needs a name")
    if not all(x.dtype == np.uint8 and x.ndim == 2 and x.size for x in state["thumbnails"]):
        raise ValueError("a thumbnail is a grey picture of bytes")
    in_range = np.all((state["counts"] >= 0) & (state["counts"] <= WORDS))
    if not in_range or np.any(state["shapes"] < 1) or not np.isfinite(state["places"]).all():
        raise ValueError("its sizes or places are out of range")
