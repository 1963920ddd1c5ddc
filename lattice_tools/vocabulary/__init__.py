"""From images to counts of selected words, as a scikit-learn transformer.

The names in ``__init__.pyi`` load on first use, so counting words needs no scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
