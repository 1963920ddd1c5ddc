"""Finding edited copies, beside cleanvision, DINOv2 and SIFT, on one thread and from files.

No setting was chosen on these photographs. The peers that give a score get the threshold that
suits them best here: the lowest that makes no more false links than ours does, or one. They are
excused links between copies that bear the same text, which ours must reject by itself. Each copy's
nearest neighbour is judged too, which takes no threshold.
"""

from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import lattice_core as lc
from lattice_tools.analysis import timed
from lattice_tools.analysis.edits import ALL_EDITS, EditedSet
from lattice_tools.datasets import flowers, graz02
from lattice_tools.networks import dinov2_class_token

_CANDIDATES = 5
_WITH_TEXT = "captioned", "watermarked all over"


class Answer(NamedTuple):
    """What a detector says, as pairs of numbers."""

    #: The pictures that it joins.
    pairs: np.ndarray
    #: Each picture with its best match, if the detector ranks them.
    nearest: np.ndarray | None = None


def ours(images: list) -> Answer:
    copies = lc.ImageIndex(threads=1).add(images).copies
    nearest = [(number, link.other) for number, link in copies.best.items()]
    return Answer(copies.pairs, np.array(nearest, int).reshape(-1, 2))


def cleanvision(files: list[str]) -> Answer:
    from cleanvision import Imagelab

    lab, kinds = Imagelab(filepaths=files, verbose=False), ["exact_duplicates", "near_duplicates"]
    lab.find_issues({kind: {} for kind in kinds}, n_jobs=1, verbose=False)
    groups = [group for kind in kinds for group in lab.info[kind]["sets"]]
    pairs = [pair for group in groups for pair in combinations(map(files.index, group), 2)]
    return Answer(np.array(pairs, int).reshape(-1, 2))


def dinov2(files: list[str]) -> np.ndarray:
    """Score pairs by the cosine of their class tokens."""
    tokens = np.array([dinov2_class_token(file) for file in files])
    tokens /= np.linalg.norm(tokens, axis=1, keepdims=True)
    return tokens @ tokens.T


def sift(files: list[str]) -> np.ndarray:
    """Score pairs by RANSAC's inliers. Neighbours in a k-d forest vote, plain and mirrored."""
    import cv2

    cv2.setNumThreads(1)
    cv2.setRNGSeed(0)
    detector, exact = cv2.SIFT_create(500), cv2.BFMatcher()

    def features(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, vectors = detector.detectAndCompute(np.ascontiguousarray(grey), None)
        vectors = np.zeros((0, 128), np.float32) if vectors is None else vectors
        return np.array([x.pt for x in points]), np.sqrt(vectors / vectors.sum(1, keepdims=True))

    def inliers(one: tuple, other: tuple) -> int:
        nearest = exact.knnMatch(one[1], other[1], 2) if len(other[1]) > 1 else []
        good = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < 0.8 * b.distance}
        if len(good) < 4:
            return 0
        return int(cv2.estimateAffine2D(one[0][[*good.values()]], other[0][[*good]])[1].sum())

    greys = [lc.read_image(file, 320).astype(np.uint8) for file in files]
    plain = [features(grey) for grey in greys]
    owners = np.repeat(np.arange(len(files)), [len(vectors) for _, vectors in plain])
    everything = np.concatenate([vectors for _, vectors in plain])
    forest = cv2.flann_Index(everything, {"algorithm": 1, "trees": 4})
    scores = np.zeros((len(files), len(files)))
    for n, grey in enumerate(greys):
        for query in plain[n], features(grey[:, ::-1]):
            if not len(query[1]):
                continue
            nearest, _ = forest.knnSearch(query[1], 3, params={"checks": 32})
            votes = np.bincount(owners[nearest.ravel()], minlength=len(files))
            votes[n] = 0
            for other in np.argsort(-votes)[:_CANDIDATES]:
                scores[n, other] = max(scores[n, other], inliers(query, plain[other]))
    return np.maximum(scores, scores.T)


def best_pairs(scores: np.ndarray, data: EditedSet, allowed: int) -> np.ndarray:
    """Return the pairs above the lowest threshold that makes ``allowed`` false links at most."""
    pairs = np.column_stack(np.triu_indices(len(scores), 1))
    first, second = data.edits[pairs.T]
    pairs = pairs[(first != second) | ~np.isin(first, _WITH_TEXT)]
    pairs = pairs[np.argsort(-scores[tuple(pairs.T)])]
    count = next(n for n in range(len(pairs)) if data.false_links(pairs[: n + 1]) > allowed)
    return pairs[scores[tuple(pairs.T)] > scores[tuple(pairs[count])]]


def nearest_neighbours(scores: np.ndarray) -> np.ndarray:
    """Pair each picture with the other one that scores highest."""
    others = np.where(np.eye(len(scores), dtype=bool), -np.inf, scores)
    return np.column_stack([np.arange(len(scores)), others.argmax(axis=1)])


def run() -> dict:
    graz, blooms = graz02(), flowers()
    photographs = (
        sorted(graz.test.paths)[::2] + sorted(blooms.train.paths + blooms.test.paths)[1::2]
    )
    data = EditedSet.of(photographs, ALL_EDITS, each=20)
    count, methods = len(data.pictures), {}

    def measure(name: str, method: Callable[[list], Any], images: list) -> None:
        method(images[:20])  # loads kernels and weights
        answer, seconds = timed(method, images)
        if not isinstance(answer, Answer):
            allowed = max(len(methods["rare words"]["false_links"]), 1)
            answer = Answer(best_pairs(answer, data, allowed), nearest_neighbours(answer))
        methods[name] = {
            "found": data.found(answer.pairs),
            "false_links": data.wrongly_joined(answer.pairs).tolist(),
            "ms": 1e3 * seconds / count,
        }
        if answer.nearest is not None:
            of_copies = answer.nearest[answer.nearest[:, 0] >= len(photographs)]
            methods[name]["nearest"] = data.found(of_copies)

    with TemporaryDirectory() as scratch:
        files = [str(Path(scratch, f"{n:04}.bmp")) for n in range(count)]  # with nothing to decode
        for picture, file in zip(data.pictures, files):
            Image.fromarray(picture).save(file)
        measure("rare words", ours, files)
        measure("cleanvision", cleanvision, files)
        measure("SIFT and RANSAC", sift, files)
        measure("DINOv2", dinov2, files)
    _, seconds = timed(ours, data.pictures)
    sizes = {"photographs": len(photographs), "copies": count - len(photographs)}
    return sizes | {"methods": methods, "decoded_ms": 1e3 * seconds / count}
