"""The classifier on a collection's folds. Words are counted once, and every fold reuses them."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.progress import progress_bar
from lattice_core.parallel import imap
from lattice_core.runner import Runner, runner

from ..estimators import LatticeClassifier, ScaleError, Scorer
from ..estimators.settings import Settings
from ..estimators.training import TrainingSet
from ..evaluation import Evaluation, Rate
from ..folders import Listing
from ..folders.splits import even_sample
from ..networks import dinov2_class_token
from ..vocabulary.inputs import Labels
from .collection import Collection
from .doubts import LabelCheck
from .reasons import ClassMaps, Word, held_out_maps, strongest_words
from .shortcuts import Guesser, by_logistic_regression, by_svm, many_classes_allowed, score

_MAP_IMAGES = 400
_STEPS = (8, 2)  # the learning curve has these fractions of the training images, and all


@dataclass
class CrossValidation:
    """What `validate` found. If nothing was classified, ``result`` is None."""

    #: Whether classifying was left out on request.
    quick: bool = False
    #: The classifier's settings that are not its defaults, or None if it was not run.
    settings: dict[str, str] | None = None
    #: Whether the classes differed in size, so that resizing had to be assumed.
    assumed_resize: bool = False
    #: The rows of the images that were tested, in the order of ``result``.
    tested: NDArray = field(default_factory=lambda: np.empty(0, int))
    #: The classifier's answers on them.
    result: Evaluation | None = None
    #: For each, the row of the training image that is most like it.
    nearest: NDArray = field(default_factory=lambda: np.empty(0, int))
    #: Its held-out answers on those and on a training part's images.
    held_out: LabelCheck | None = None
    #: What ranks the labels: those answers, or the probe's if it was asked for.
    label_check: LabelCheck | None = None
    #: The balanced accuracy without colour, if colour was used.
    in_grey: Rate | None = None
    #: The balanced accuracy on the collection's `leaky_splits`, if it has such.
    leaky: float | None = None
    #: That of a linear probe of DINOv2, if it was asked for.
    probe: Rate | None = None
    #: The balanced accuracy under each mean number of training images a class.
    curve: dict[float, Rate] = field(default_factory=dict)
    #: A plain SVM's balanced accuracy on the report's folds, and on its `easier_splits`.
    plain: tuple[Rate, Rate] | None = None
    #: The first fold's classifier, without maps.
    scorer: Scorer | None = None
    #: The strongest words of some classes, and their maps.
    words: dict[str, list[Word]] = field(default_factory=dict)
    maps: dict[str, ClassMaps] = field(default_factory=dict)


def check(listing: Listing, model: LatticeClassifier, probe: bool = False) -> None:
    """Raise at once what `validate` would raise only after the images have been read."""
    classes = sorted({entry.label for entry in listing.entries} - {""})
    if _settings(model).background not in [None, *classes] and not listing.doubt:
        raise ValueError(f"the background {model.background!r} is none of the classes {classes}")
    for module in ("torch", "transformers") if probe else ():
        import_module(module)


def validate(
    data: Collection,
    model: LatticeClassifier | None = None,
    quick: bool = False,
    probe: bool = False,
) -> CrossValidation:
    """Cross-validate a classifier, which makes its choices afresh in every fold.

    Only the words are shared, which are chosen without labels. With ``quick`` nothing is
    classified. ``probe`` adds a linear probe of DINOv2, which then ranks the labels. It needs the
    ``observer`` extra.
    """
    model = model or LatticeClassifier()
    settings, defaults = _settings(model), LatticeClassifier().get_params()
    if quick or not data.splits or data.blank[data.rows].all():
        return CrossValidation(quick)
    given = model.get_params(deep=False)
    changed = {x: repr(given[x]) for x in given if given[x] != defaults[x]}
    found = CrossValidation(settings=changed)

    where = runner(model.threads, model.scheduler)
    with many_classes_allowed():
        try:
            counted = _count(data, settings, where)
        except ScaleError:
            counted = _count(data, replace(settings, resize=True), where)
            found = replace(found, settings=changed | {"resize": "True"}, assumed_resize=True)
        with counted:
            found = _classified(found, data, counted)
        return _probed(found, data) if probe else found


def word_gram(data: Collection) -> NDArray:
    """Return the Gram matrix of the default classifier's word counts, for `plain_rates`."""
    with _count(data, _settings(LatticeClassifier()), runner(None, None)) as counted:
        return counted.bags.gram(counted.bags.shares, counted.rows)


def _settings(model: LatticeClassifier) -> Settings:
    settings = replace(model.checked_settings(), test_stride=1)
    if settings.selection != "common":
        raise ValueError("folds can share their words only with selection='common'")
    return settings


def _count(data: Collection, settings: Settings, where: Runner) -> TrainingSet:
    """Count the words of the images to classify. Maps learn from a sample of them."""
    unscored = settings.background in set(data.classes) - set(data.scored)
    settings = replace(
        settings, maps="default", background=None if unscored else settings.background
    )
    train = np.unique(np.concatenate([train for train, _ in data.splits]))
    return TrainingSet(
        settings,
        [data.paths[n] for n in data.rows],
        Labels.of(np.array(data.scored)[data.targets], len(data.rows), settings.background),
        where,
        traits=[data.traits[n] for n in data.rows],
        word_rows=train if data.is_split else None,
        map_rows=train[even_sample(data.targets[train], _MAP_IMAGES, 1)],
        for_strides=False,
    )


def _classified(found: CrossValidation, data: Collection, counted: TrainingSet) -> CrossValidation:
    labels, groups = data.targets, data.groups[data.rows]
    probabilities: dict[Any, list] = defaultdict(list)
    sizes, whole = defaultdict(list), []
    with progress_bar(len(data.splits), "cross-validating") as progress:
        for train, test in data.splits:
            scorers: dict[Any, Scorer] = {}
            for step in [*(x for x in _STEPS if np.bincount(labels[train]).max() >= x), 1]:
                rows = train[_thinned(labels[train], step)]
                scorers[step] = counted.fit(rows, groups[rows])
                sizes[step].append(len(rows) / len(data.scored))
            whole.append(scorers[1])
            scorers["grey"] = replace(scorers[1], heads=scorers[1].heads[-1:])
            for name, answers in zip(scorers, counted.score(list(scorers.values()), test)):
                probabilities[name].append(answers.probabilities)
            progress.update()

    tested = np.concatenate([test for _, test in data.splits])
    results = {
        name: Evaluation(data.scored, labels[tested], np.concatenate(each), groups[tested])
        for name, each in probabilities.items()
        if len(each) == len(data.splits)
    }
    gram = counted.bags.gram(counted.bags.shares, counted.rows)
    nearest = [train[gram[np.ix_(test, train)].argmax(axis=1)] for train, test in data.splits]
    used_colour = any(len(scorer.heads) > 1 for scorer in whole)
    held_out = _label_check("the classifier", data, results[1], _by_classifier(counted, groups))
    return replace(
        found,
        held_out=held_out,
        label_check=held_out,
        tested=data.rows[tested],
        result=results[1],
        nearest=data.rows[np.concatenate(nearest)],
        in_grey=results["grey"].balanced if used_colour else None,
        leaky=_leaky_rate(data, counted),
        curve={float(np.mean(sizes[x])): results[x].balanced for x in sizes if x in results},
        plain=plain_rates(data, gram),
        scorer=whole[0],
        words=strongest_words(data, counted, whole[0]),
        maps=held_out_maps(data, counted, whole),
    )


def _thinned(labels: NDArray, step: int) -> NDArray[np.intp]:
    members = (np.flatnonzero(labels == label)[::step] for label in np.unique(labels))
    return np.sort(np.concatenate(list(members)))


def _by_classifier(counted: TrainingSet, groups: NDArray) -> Guesser:
    def guess(train: NDArray, _: NDArray, test: NDArray) -> NDArray:
        (answers,) = counted.score([counted.fit(train, groups[train])], test)
        return np.asarray(answers.probabilities)

    return guess


def _label_check(model: str, data: Collection, result: Evaluation, guess: Guesser) -> LabelCheck:
    """Add to a model's ``result`` on the test images its answers on a training part's folds."""
    places, probabilities = [test for _, test in data.splits], [result.scores]
    for train, test in data.training_splits():
        places.append(test)
        probabilities.append(guess(train, data.targets[train], test))
    checked = np.concatenate(places)
    rows, scores = data.rows[checked], np.concatenate(probabilities)
    answers = Evaluation(data.scored, data.targets[checked], scores, data.groups[rows])
    return LabelCheck(model, rows, answers)


def _leaky_rate(data: Collection, counted: TrainingSet) -> float | None:
    unwarned, splits = _by_classifier(counted, np.arange(len(data.rows))), data.leaky_splits()
    return score(data, unwarned, splits).balanced.value if splits else None


def plain_rates(data: Collection, gram: NDArray) -> tuple[Rate, Rate] | None:
    """Score a plain SVM on a collection's splits, and on its `easier_splits` if it has such."""
    if not (easier := data.easier_splits()):
        return None
    ours, theirs = (score(data, by_svm(gram), x).balanced for x in (data.splits, easier))
    return ours, theirs


def _probed(found: CrossValidation, data: Collection) -> CrossValidation:
    """Add a linear probe of DINOv2's class tokens. The network has threads of its own."""
    paths = [data.paths[row] for row in data.rows]
    tokens = np.array(list(imap(dinov2_class_token, paths, threads=1, label="DINOv2")))
    guess = by_logistic_regression(tokens / np.linalg.norm(tokens, axis=1, keepdims=True))
    result = score(data, guess, data.splits)
    check = _label_check("a linear probe of DINOv2", data, result, guess)
    return replace(found, probe=result.balanced, label_check=check)
