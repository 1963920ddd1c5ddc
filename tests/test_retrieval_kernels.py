"""The stages of a search, each against a naive version."""

from collections import defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from lattice_tools.datasets import photograph
from lattice_tools.retrieval import blocks, geometry, postings, warping, words

SEEDS = st.integers(0, 2**32 - 1)


def piece(seed, shape=(40, 48)):
    top, left = np.random.default_rng(seed).integers(0, 200, 2)
    return np.array(photograph("coffee")[top : top + shape[0], left : left + shape[1]])


@given(SEEDS, st.integers(1, 3), st.integers(1, 20), st.integers(1, 20))
def test_blurring_is_a_repeated_convolution(seed, times, rows, columns):
    expected = picture = piece(seed, (rows, columns))
    for _ in range(times):
        expected = ndimage.convolve(expected, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")
    np.testing.assert_allclose(warping.blurred(picture, times), expected, atol=1e-3)


@given(SEEDS, st.floats(-180, 180), st.floats(0.3, 3))
def test_warping_is_bilinear_interpolation(seed, degrees, zoom):
    picture = piece(seed)
    transform = warping.turning(picture.shape, degrees) @ np.diag([zoom, 1, 1])
    rows, columns = np.indices((30, 35)) + 0.5
    x, y, _ = np.tensordot(transform, [columns, rows, np.ones_like(rows)], 1) - 0.5
    expected = ndimage.map_coordinates(picture, [y, x], order=1, mode="nearest")
    np.testing.assert_allclose(warping.warped(picture, transform, (30, 35)), expected, atol=0.5)


@given(SEEDS)
def test_words_are_the_keys_up_to_symmetry(seed):
    picture, lattice = piece(seed), words.LATTICE
    (hashes, places), (here, elsewhere, bits) = words._words(picture, ((1.0, 0),))
    expected = defaultdict(list)
    for key, patch in zip(lattice.quantize(warping.blurred(picture, 1)), lattice.patches((40, 48))):
        if np.bitwise_count(key).sum() >= 4:
            images = [lattice.turn(x, n) for x in (key, lattice.mirror(key)) for n in range(4)]
            expected[min(x.tobytes() for x in images)].append(patch)
    assert len(set(hashes)) == len(hashes) and np.all(bits >= 4)
    assert (here + elsewhere).tolist() == [len(patches) for patches in expected.values()]
    for place, patches, count in zip(places, expected.values(), here):
        if count == len(patches):
            row, column, size = np.mean(patches, axis=0)
            centre = [column + size / 2, row + size / 2, size]
            np.testing.assert_allclose(abs(place[:3]), centre, atol=1e-3)


@given(st.booleans(), st.integers(0, 3))
def test_a_words_pose_follows_the_picture(mirror, quarters):
    picture = np.array(photograph("camera", 100)[:80, :90])
    moved = np.rot90(picture[:, ::-1] if mirror else picture, quarters).copy()
    ours, theirs = (words.index_words(x, 512) for x in (picture, moved))
    _, first, second = np.intersect1d(ours.hashes, theirs.hashes, return_indices=True)
    source, target = (x.astype(np.float32) for x in (ours.places[first], theirs.places[second]))
    transform, weight = geometry.consensus(source, target, np.ones(len(first), np.float32))
    assert weight > 0.7 * len(first) > 100
    overlay = warping.warped(moved, transform, picture.shape)
    assert np.corrcoef(overlay.ravel(), picture.ravel())[0, 1] > 0.97


@given(SEEDS, st.integers(0, 90), st.integers(1, 300))
def test_voting_counts_the_first_holders_pose_by_pose(seed, count, distinct):
    random = np.random.default_rng(seed)
    vocabulary = np.unique([0, 2**32 - 1, *random.integers(0, 2**32, distinct)]).astype(np.uint32)

    def some_words():
        hashes = random.permutation(vocabulary)[: random.integers(20)]
        places = np.zeros((len(hashes), 4), np.float32)
        places[:, 2] = random.choice([-16, 16], len(hashes))
        places[:, 3] = random.integers(-2, 4, len(hashes)) * np.pi / 2
        return words.Words(hashes, places)

    pictures, query = [some_words() for _ in range(count)], some_words()
    hits, votes = postings.Postings(dict(enumerate(pictures))).vote(query)
    expected, by_pose = [], np.zeros((max(count, 1), 2, 4))
    for asked, word in enumerate(query.hashes):
        holders = [(n, k) for n, x in enumerate(pictures) for k in np.flatnonzero(x.hashes == word)]
        for n, k in holders if len(holders) <= postings.RARE else holders[:3]:
            expected.append((asked, n, k))
            (*_, size, angle), (*_, own_size, own_angle) = (
                pictures[n].places[k],
                query.places[asked],
            )
            mirrored = size != own_size
            quarters = round((angle + own_angle if mirrored else angle - own_angle) / (np.pi / 2))
            by_pose[n, int(mirrored), quarters % 4] += min(len(holders), 64) ** -0.5
    assert list(zip(hits.asked, hits.pictures, hits.held)) == expected
    np.testing.assert_allclose(votes, by_pose.max(axis=(1, 2)), rtol=1e-5)


@given(SEEDS)
def test_the_fit_is_weighted_least_squares(seed):
    random = np.random.default_rng(seed)
    source, target, weights = *random.uniform(0, 1e4, (2, 30, 2)), random.random(30)
    design = np.column_stack([source, np.ones(30)])
    root = np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(root * design, root * target)[0].T
    found = geometry.fitted(source, target, weights, np.eye(3))
    np.testing.assert_allclose(found[:2], expected, rtol=1e-3, atol=1e-2)
    misses = np.linalg.norm(design @ found[:2].T - target, axis=1)
    np.testing.assert_allclose(geometry.misses(source, target, found), misses)


@given(SEEDS, st.floats(-180, 180), st.floats(0.5, 2))
def test_consensus_finds_a_transform_among_outliers(seed, degrees, zoom):
    random = np.random.default_rng(seed)
    source, target = random.uniform([0, 0, 16, -3], [160, 120, 40, 3], (2, 45, 4))
    truth = warping.turning((120, 160), degrees) @ np.diag([zoom, zoom, 1])
    target[:15, :2] = source[:15, :2] @ truth[:2, :2].T + truth[:2, 2]
    target[:15, 2:] = source[:15, 2:] * [zoom, 1] + [0, np.radians(degrees)]
    found, weight = geometry.consensus(*np.float32([source, target]), np.ones(45, np.float32))
    assert weight >= 15
    np.testing.assert_allclose(found, truth, atol=1.5)


@given(SEEDS, st.integers(-2, 2), st.integers(-2, 2))
def test_blocks_are_correlated_at_every_shift(seed, down, right):
    own = blocks.detail(piece(seed))
    noise = np.random.default_rng(seed).normal(0, 0.1 * own.std(), own.shape).astype(np.float32)
    other = np.roll(own, (down, right), (0, 1)) + noise
    found = blocks.Blocks(*blocks.match_blocks(own, other, np.eye(3), (40, 32)))
    assert len(found.best) == 4 * 3  # the blocks further right lie outside
    for n, (left, top) in enumerate(found.centres.astype(int) - 4):
        block, scores = own[top : top + 8, left : left + 8], np.empty((7, 7))
        for y, x in np.ndindex(7, 7):
            shifted = other[top + y - 3 :, left + x - 3 :][:8, :8]
            energies = (np.sum(block**2) + 1e-3) * (np.sum(shifted**2) + 1e-3)
            scores[y, x] = np.sum(block * shifted) / np.sqrt(energies)
        summit = np.unravel_index(scores.argmax(), (7, 7))
        far = np.abs(np.indices((7, 7)).T - summit).max(axis=2).T > 1
        expected = scores[3, 3], scores.max(), scores.max() - scores[far].max()
        actual = found.in_place[n], found.best[n], found.peak[n]
        np.testing.assert_allclose(actual, expected, atol=1e-4)
        np.testing.assert_allclose(found.shifts[n], np.subtract(summit, 3)[::-1], atol=0.5)
