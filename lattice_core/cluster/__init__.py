"""Map over images on a Dask cluster, and add up their tables in shards.

Paths must lead to the same files on every worker.
"""

try:
    from .tasks import BATCH, Shards, imap, shard_of
except ModuleNotFoundError as error:
    message = "a scheduler needs Dask: install lattice-core with its [dask] extra"
    raise ModuleNotFoundError(message, name="dask") from error

__all__ = ["BATCH", "Shards", "imap", "shard_of"]
