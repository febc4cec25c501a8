"""Everything that Treewright computes. Nothing in here imports Qt."""

import os

# Work is shared among our own threads. BLAS's threads spin while they wait for each other, which
# makes small products many times slower whenever the cores have other work, as in folds.
# Each library reads its variable once, as numpy or scipy is imported.
BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "MKL_NUM_THREADS")
os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))

__version__ = "0.2.0"
