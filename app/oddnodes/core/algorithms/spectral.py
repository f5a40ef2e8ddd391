"""Centralities that are leading eigenvectors. Each starts from equal values, so ties stay ties."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from oddnodes.core.types import Floats

TOLERANCE = 1e-10
NEGLIGIBLE = 1e-8  # of the largest value: what is left of an entry that tends to 0
LANCZOS_STEPS = 12


class UndefinedError(Exception):
    """A measure has no value on this graph. The message completes "the graph ..."."""


def eigenvector(matrix: csr_array) -> Floats:
    """The x of length 1 with A'x = L x for the largest L, by power iteration on A' + I.

    Parameters
    ----------
    matrix
        Senders by receivers. A has 1 wherever it has a weight, so credit comes from payers.

    Examples
    --------
    >>> eigenvector(csr_array([[0, 1, 1], [1, 0, 0], [1, 0, 0]])).round(2).tolist()
    [0.71, 0.5, 0.5]

    References
    ----------
    Bonacich (1972). Factoring and weighting approaches to status scores and clique
    identification. Journal of Mathematical Sociology 2.
    """
    nodes = matrix.shape[0]
    components, _ = connected_components(matrix, connection="strong")
    if components == nodes and not matrix.diagonal().any():
        raise UndefinedError("has no cycles")
    credit = csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape).T
    vector = np.ones(nodes)
    for _ in range(_most_steps(matrix) // 5):
        for _ in range(5):
            previous, vector = vector, credit @ vector
            vector += previous
        vector /= vector.max()
        if np.abs(vector - previous / previous.max()).max() < TOLERANCE:
            vector[vector < NEGLIGIBLE] = 0
            return vector / np.linalg.norm(vector)
    raise UndefinedError("has no single dominant group of cycles, so it did not converge")


def hits(matrix: csr_array) -> tuple[Floats, Floats]:
    """Hubs h ~ A a and authorities a ~ A'h, each summing to 1, by Lanczos iteration on A'A.

    Parameters
    ----------
    matrix
        A: the weights, senders by receivers.

    Examples
    --------
    >>> hubs, authorities = hits(csr_array([[0, 3, 1], [0, 0, 0], [0, 0, 0]]))
    >>> hubs.tolist(), authorities.round(2).tolist()
    ([1.0, 0.0, 0.0], [0.0, 0.75, 0.25])

    References
    ----------
    Kleinberg (1999). Authoritative sources in a hyperlinked environment. Journal of the ACM 46.
    """
    if not matrix.nnz:
        raise UndefinedError("has no edges")
    forward = matrix / matrix.data.max()
    backward = forward.T
    basis = np.empty((LANCZOS_STEPS + 1, matrix.shape[0]))
    vector = np.ones(matrix.shape[0])
    for _ in range(_most_steps(matrix) // LANCZOS_STEPS):
        basis[0] = vector / np.linalg.norm(vector)
        projected = np.zeros((LANCZOS_STEPS, LANCZOS_STEPS))
        for steps in range(1, LANCZOS_STEPS + 1):
            image = backward @ (forward @ basis[steps - 1])
            for _ in range(2):  # once leaves enough rounding to spoil a nearly finished vector
                overlap = basis[:steps] @ image
                image -= overlap @ basis[:steps]
                projected[steps - 1, :steps] += overlap
            remainder = np.sqrt(image @ image)
            if remainder < TOLERANCE * projected[0, 0]:
                break
            basis[steps] = image / remainder
        values, vectors = np.linalg.eigh(projected[:steps, :steps])
        vector = np.abs(vectors[:, -1] @ basis[:steps])
        if remainder * abs(vectors[-1, -1]) < TOLERANCE * values[-1]:
            vector[vector < NEGLIGIBLE * vector.max()] = 0
            hubs = forward @ vector
            authorities = backward @ hubs
            return hubs / hubs.sum(), authorities / authorities.sum()
    raise UndefinedError("has no single dominant group of hubs, so it did not converge")


def _most_steps(matrix: csr_array) -> int:
    return min(max(10**9 // (matrix.nnz + matrix.shape[0]), 150), 2000)
