"""scikit-learn at its fastest, in float32."""

import warnings

import numpy as np
from sklearn.decomposition import NMF, FastICA


def nmf(sequence, rank):
    """The curves."""
    matrix = np.maximum(sequence.values.reshape(len(sequence), -1), 0, dtype=np.float32)
    return NMF(rank, init="nndsvda").fit_transform(matrix).T


def fastica(sequence, count):
    """The maps."""
    matrix = sequence.values.reshape(len(sequence), -1)
    ica = FastICA(count, whiten_solver="eigh", random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return ica.fit_transform((matrix - matrix.mean(axis=0)).T).T
