"""Image classification with lattice words and a linear SVM (lattice paper, section 4.2).

The names in ``__init__.pyi`` load on first use, so scoring needs neither scikit-learn nor SciPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
