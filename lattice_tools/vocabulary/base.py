"""What the scikit-learn estimators share: how they are cloned and pickled."""

from copy import copy
from typing import Any, Self

from sklearn.base import BaseEstimator


class ImageEstimator(BaseEstimator):
    """An estimator that takes a list of images, and may hold a live Dask client.

    A client is a connection, which cannot be copied. Clones share it, and a pickle keeps its
    scheduler's address instead.
    """

    scheduler: Any

    def __sklearn_clone__(self) -> Self:
        without_client = copy(self).set_params(scheduler=None)
        clone = BaseEstimator.__sklearn_clone__(without_client)
        return clone.set_params(scheduler=self.scheduler)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        connection = getattr(self.scheduler, "scheduler", None)
        if connection is not None:
            state["scheduler"] = connection.address
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
