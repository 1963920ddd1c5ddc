"""Three ways to guess a patch's pixels from its descriptor. All serve any kind of descriptor."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.fft import dctn, idctn

from lattice_core._base.jit import kernel

from ._arrays import bounded_matrix
from .patches import as_stack

_LIMIT = 65504  # the largest half-precision number
_matrix = partial(bounded_matrix, limit=_LIMIT)


class Inverter:
    """What all inverters share. Their arrays are rounded to half precision, to save compactly.

    Attributes
    ----------
    dimensions : int
        The length of the descriptors it takes.
    side : int
        The side of the patches it returns.
    """

    dimensions: int
    side: int

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.dimensions} numbers to {self.side} x {self.side})"

    def invert(self, descriptors: ArrayLike) -> NDArray[np.float32]:
        """Turn (n, dimensions) descriptors into (n, side, side) patches.

        A descriptor of zeros, which only a patch without edges has, gives a patch of zeros.
        """
        given = _matrix(descriptors, "descriptors")
        if given.shape[1] != self.dimensions:
            raise ValueError(f"{self!r} cannot take descriptors of shape {given.shape}")
        pixels = self._pixels(given) * given.any(axis=1, keepdims=True)
        return pixels.reshape(-1, self.side, self.side)

    def _pixels(self, descriptors: NDArray) -> NDArray:
        raise NotImplementedError

    def _connect(self, dimensions: int, pixels: int) -> None:
        self.dimensions, self.side = dimensions, int(np.sqrt(pixels))
        if dimensions < 1 or not 0 < self.side**2 == pixels:
            raise ValueError(f"cannot map {dimensions} numbers to a square of {pixels} pixels")

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild from ``state()``, checking it."""
        try:
            return cls(**state)
        except TypeError as error:
            raise ValueError(f"not the state of a {cls.__name__}: {error}") from None


class RidgeInverter(Inverter):
    """Each pixel is a weighted sum of the descriptor's elements. Make one with :meth:`fit`.

    Parameters
    ----------
    weights : array of shape (dimensions + 1, pixels)
        The last row is the intercept.

    Attributes
    ----------
    weights : ndarray
        The weights, rounded and read-only.

    Examples
    --------
    >>> import numpy as np
    >>> from lattice_tools.inversion import Hog, RidgeInverter, sample
    >>> image = np.random.default_rng(0).uniform(0, 255, (64, 64))
    >>> descriptors, patches = sample([image], Hog(size=12), count=50)
    >>> inverter = RidgeInverter.fit(descriptors, patches)
    >>> inverter.invert(descriptors[:3]).shape
    (3, 12, 12)
    """

    def __init__(self, weights: ArrayLike) -> None:
        self.weights = _rounded(weights, "weights")
        self._connect(len(self.weights) - 1, self.weights.shape[1])

    @classmethod
    def fit(cls, descriptors: ArrayLike, patches: ArrayLike, penalty: float = 1e-4) -> Self:
        """Regress (n, side, side) patches, less their means, on (n, dimensions) descriptors.

        Parameters
        ----------
        descriptors : array of shape (n, dimensions)
            What the inverter is given.
        patches : array of shape (n, side, side)
            The pixels that each descriptor came from.
        penalty : float
            Weighs the squared weights against the mean squared error.
        """
        inputs, pixels = _pairs(descriptors, patches)
        mean = inputs.mean(axis=0, dtype=float).astype(np.float32)
        weights = _regress(inputs - mean, pixels, _positive(penalty, "penalty"))
        return cls(np.vstack([weights, pixels.mean(axis=0) - mean @ weights]))

    def _pixels(self, descriptors: NDArray) -> NDArray:
        return descriptors @ self.weights[:-1] + self.weights[-1]

    def state(self) -> dict[str, Any]:
        """Return what :func:`lattice_core.save` writes."""
        return {"weights": self.weights.astype(np.float16)}


class PairedDictionary(Inverter):
    """Write a descriptor as a sum of a few atoms, and add up their pictures likewise.

    This is the inverter of Vondrick et al. 2013. Make one with :meth:`fit`.

    Parameters
    ----------
    atoms : array of shape (count, dimensions)
        The dictionary of descriptors.
    pictures : array of shape (count, pixels)
        The picture of each atom.
    penalty : float
        The lasso's penalty. A larger one uses fewer atoms.

    Attributes
    ----------
    atoms : ndarray
        The atoms, rounded and read-only.
    pictures : ndarray
        Their pictures, rounded and read-only.
    penalty : float
        The lasso's penalty.

    Examples
    --------
    >>> import numpy as np
    >>> from lattice_tools.inversion import Hog, PairedDictionary, sample
    >>> image = np.random.default_rng(0).uniform(0, 255, (64, 64))
    >>> descriptors, patches = sample([image], Hog(size=12), count=50)
    >>> inverter = PairedDictionary.fit(descriptors, patches, atoms=8)
    >>> inverter.invert(descriptors[:3]).shape
    (3, 12, 12)
    """

    def __init__(self, atoms: ArrayLike, pictures: ArrayLike, penalty: float) -> None:
        self.atoms, self.pictures = _rounded(atoms, "atoms"), _rounded(pictures, "pictures")
        self.penalty = _positive(penalty, "penalty")
        if not 0 < len(self.atoms) == len(self.pictures):
            raise ValueError(f"{len(self.atoms)} atoms do not pair with {len(self.pictures)}")
        self._connect(self.atoms.shape[1], self.pictures.shape[1])

    @classmethod
    def fit(
        cls,
        descriptors: ArrayLike,
        patches: ArrayLike,
        atoms: int = 512,
        penalty: float = 0.01,
        rounds: int = 6,
        seed: int = 0,
    ) -> Self:
        """Learn both dictionaries together from descriptors and (n, side, side) patches.

        Each round codes 20 random pairs for every atom, and then solves for the atoms. At the
        end the pictures are solved for again, from codes that have seen descriptors alone.

        Parameters
        ----------
        descriptors : array of shape (n, dimensions)
            What the inverter is given.
        patches : array of shape (n, side, side)
            The pixels that each descriptor came from.
        atoms : int
            The size of the dictionaries, at most n.
        penalty : float
            The lasso's penalty. A larger one uses fewer atoms.
        rounds : int
            How often the atoms are solved for.
        seed : int
            Chooses the starting atoms and each round's pairs.
        """
        inputs, pixels = _pairs(descriptors, patches)
        if not 1 <= atoms <= len(inputs):
            raise ValueError(f"{len(inputs)} patches give 1 to {len(inputs)} atoms, not {atoms}")
        random, penalty = np.random.default_rng(seed), _positive(penalty, "penalty")

        def draw(count: int) -> NDArray:
            some = random.permutation(len(inputs))[:count]
            return np.hstack([_centred(inputs[some]), 0.5 * _unit(pixels[some])])

        joint = _unit(draw(atoms))
        for _ in range(rounds):
            batch = draw(20 * atoms)
            joint = _unit(_regress(lasso(batch, joint, penalty), batch, 1e-7))
        found = _unit(joint[:, : inputs.shape[1]])
        return cls(found, _regress(lasso(_centred(inputs), found, penalty), pixels, 1e-6), penalty)

    def code(self, descriptors: ArrayLike) -> NDArray[np.float32]:
        """Return the (n, atoms) weights, none negative, of centred and normalised descriptors."""
        return lasso(_centred(_matrix(descriptors, "descriptors")), self.atoms, self.penalty)

    def _pixels(self, descriptors: NDArray) -> NDArray:
        return self.code(descriptors) @ self.pictures

    def state(self) -> dict[str, Any]:
        """Return what :func:`lattice_core.save` writes."""
        atoms, pictures = self.atoms.astype(np.float16), self.pictures.astype(np.float16)
        return {"atoms": atoms, "pictures": pictures, "penalty": self.penalty}


class NetworkInverter(Inverter):
    """A small neural network: affine layers with rectifiers between. Make one with :meth:`fit`.

    Parameters
    ----------
    layers : list of arrays of shape (inputs + 1, outputs)
        The last row of each is its intercept.

    Attributes
    ----------
    layers : list of ndarray
        The layers, rounded and read-only.

    Examples
    --------
    >>> import numpy as np
    >>> from lattice_tools.inversion import Hog, NetworkInverter, sample
    >>> image = np.random.default_rng(0).uniform(0, 255, (64, 64))
    >>> descriptors, patches = sample([image], Hog(size=12), count=50)
    >>> inverter = NetworkInverter.fit(descriptors, patches, hidden=(8,), epochs=1)
    >>> inverter.invert(descriptors[:3]).shape
    (3, 12, 12)
    """

    def __init__(self, layers: list[ArrayLike]) -> None:
        self.layers = [_rounded(layer, "layers") for layer in layers]
        chained = all(a.shape[1] + 1 == len(b) for a, b in zip(self.layers, self.layers[1:]))
        if not (self.layers and chained):
            raise ValueError(f"layers of shapes {[x.shape for x in self.layers]} do not connect")
        self._connect(len(self.layers[0]) - 1, self.layers[-1].shape[1])

    @classmethod
    def fit(
        cls,
        descriptors: ArrayLike,
        patches: ArrayLike,
        hidden: tuple[int, ...] = (512, 512),
        epochs: int = 6,
        seed: int = 0,
    ) -> Self:
        """Fit (n, side, side) patches, less their means, by Adam with a falling learning rate.

        The network predicts a patch's lowest 16 x 16 cosines. The finer ones among them weigh
        more in the loss, or it would spend itself on smooth shading.

        Parameters
        ----------
        descriptors : array of shape (n, dimensions)
            What the inverter is given.
        patches : array of shape (n, side, side)
            The pixels that each descriptor came from.
        hidden : tuple of int
            The width of each hidden layer.
        epochs : int
            The number of passes over the pairs.
        seed : int
            Chooses the starting weights and the order of the pairs.
        """
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor  # slow to import; painting never needs it

        inputs, pixels = _pairs(descriptors, patches)
        side = int(np.sqrt(pixels.shape[1]))
        kept = min(side, 16)
        emphasis = np.sqrt(1 + np.hypot(*np.indices((kept, kept)))).astype(np.float32).ravel()
        cosines = dctn(pixels.reshape(-1, side, side), axes=(1, 2), norm="ortho")
        targets = cosines[:, :kept, :kept].reshape(len(pixels), -1) * emphasis
        mean, spread, scale = inputs.mean(axis=0), inputs.std() or 1, targets.std() or 1
        inputs, targets = (inputs - mean) / spread, targets / scale

        network = MLPRegressor(hidden_layer_sizes=hidden, alpha=0, max_iter=1, warm_start=True)
        network.set_params(batch_size=min(256, len(inputs)))
        for epoch in range(int(_positive(epochs, "epochs"))):
            rate = 1.2e-3 * (1 - epoch / epochs) ** 1.5
            network.set_params(learning_rate_init=rate, random_state=seed + epoch)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                network.fit(inputs, targets)

        # Fold the scaling into the first layer, and the way back to pixels into the last.
        layers = [np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_)]
        layers[0][:-1] /= spread
        layers[0][-1] -= mean @ layers[0][:-1]
        last = (layers[-1] * scale / emphasis).reshape(-1, kept, kept)
        last = idctn(last, s=(side, side), axes=(1, 2), norm="ortho")
        return cls([*layers[:-1], last.reshape(len(last), -1)])

    def _pixels(self, descriptors: NDArray) -> NDArray:
        values = descriptors
        for layer in self.layers[:-1]:
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        return values @ self.layers[-1][:-1] + self.layers[-1][-1]

    def state(self) -> dict[str, Any]:
        """Return what :func:`lattice_core.save` writes."""
        return {"layers": [layer.astype(np.float16) for layer in self.layers]}


def lasso(signals: NDArray, atoms: NDArray, penalty: float, sweeps: int = 12) -> NDArray:
    """Approach the codes ``a >= 0`` that minimise ``|signal - a @ atoms|^2 / 2 + penalty sum(a)``.

    It runs a fixed number of sweeps of coordinate descent, so that its time is bounded.
    """
    if signals.shape[1:] != atoms.shape[1:]:
        raise ValueError(f"atoms of shape {atoms.shape} cannot code signals of {signals.shape}")
    return _descend(signals @ atoms.T, atoms @ atoms.T, penalty, sweeps)


@kernel(fastmath=True)
def _descend(overlaps: NDArray, gram: NDArray, penalty: float, sweeps: int) -> NDArray:
    codes = np.zeros_like(overlaps)
    for n in range(len(codes)):
        code, unexplained = codes[n], overlaps[n]
        for sweep in range(sweeps):
            # Starting with a higher penalty keeps the first sweeps sparse, and so fast.
            threshold = np.float32(penalty * 1.5 ** max(4 - sweep, 0))
            for k in range(len(code)):
                if code[k] > 0 or (unexplained[k] > threshold and gram[k, k] > 1e-12):
                    step = max((unexplained[k] - threshold) / gram[k, k], -code[k])
                    code[k] += step
                    row = gram[k]
                    for j in range(len(code)):
                        unexplained[j] -= step * row[j]
    return codes


def _regress(inputs: NDArray, targets: NDArray, penalty: float) -> NDArray[np.float32]:
    gram = inputs.T @ inputs + len(inputs) * penalty * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ targets).astype(np.float32)


def _unit(rows: NDArray) -> NDArray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


def _centred(rows: NDArray) -> NDArray:
    return _unit(rows - rows.mean(axis=1, keepdims=True))


def _pairs(descriptors: ArrayLike, patches: ArrayLike) -> tuple[NDArray, NDArray]:
    inputs, stack = _matrix(descriptors, "descriptors"), as_stack(patches)
    if not 0 < len(inputs) == len(stack):
        raise ValueError(f"training needs pairs: {len(inputs)} descriptors, {len(stack)} patches")
    pixels = stack.reshape(len(stack), -1)
    return inputs, pixels - pixels.mean(axis=1, keepdims=True)


def _rounded(values: ArrayLike, name: str) -> NDArray[np.float32]:
    array = _matrix(values, name).astype(np.float16).astype(np.float32)
    array.flags.writeable = False
    return array


def _positive(value: float, name: str) -> float:
    if not 0 < value < np.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)
