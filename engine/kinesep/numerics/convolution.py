"""Convolution in real time, shared by every convolution method.

The input and the kernels are combinations of basis functions on a fine grid. Their convolution,
averaged over each frame and multiplied by the frame's weight, is bilinear in the coefficients:
x[j] = sum over m, l of T[j, m, l] b[m] u[l]. On equal frames, with one basis function per frame,
T[j, m, l] is 1 where j = m + l, which is equation (9) of Tichý and Šmídl.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import fft, sparse

_MAX_CELLS = 1024


@dataclass(frozen=True)
class TimeGrid:
    """Equal cells from the start of the first frame, and the frames' edges counted in cells."""

    step: float
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def for_frames(cls, starts: np.ndarray, durations: np.ndarray) -> Self:
        starts = starts - starts[0]
        span = starts[-1] + durations[-1]
        if np.allclose(durations, durations[0]) and np.allclose(np.diff(starts), starts[1]):
            frames = np.arange(len(starts), dtype=float)
            return cls(float(starts[1]), frames, frames + 1)
        step = max(durations.min(), span / max(_MAX_CELLS, len(starts)))
        return cls(step, np.round(starts / step, 6), np.round((starts + durations) / step, 6))

    @property
    def cells(self) -> int:
        return int(np.ceil(self.ends[-1]))

    def averaging(self) -> sparse.csr_array:
        """(frames, cells): the mean over each frame of a function given on the cells."""
        return _overlaps(self.starts, self.ends, self.cells) / (self.ends - self.starts)[:, None]

    def convolved(self, curve: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(frames, n): a curve on the cells convolved with each of (cells, n), as frame means.

        `Convolution` with one factor fixed, at a cost that grows no faster than the cells.
        """
        size = fft.next_fast_len(2 * self.cells, real=True)
        product = fft.rfft(columns, size, axis=0) * fft.rfft(curve, size)[:, None]
        return self.averaging() @ fft.irfft(product, size, axis=0)[: self.cells]

    def steps(self) -> sparse.csr_array:
        """(cells, frames): one box for each frame. A gap is shared by the frames beside it."""
        between = (self.ends[:-1] + self.starts[1:]) / 2
        return self.boxes(np.r_[0, between, self.cells])

    def lag_edges(self) -> np.ndarray:
        """The frames' starts, with short frames after the first joined up to the average length.

        The data say too little about narrower lags, and truncation would inflate them.
        """
        shortest, edges = 0.9 * self.cells / len(self.starts), [0.0, self.starts[1]]
        for start in self.starts[1:]:
            if start - edges[-1] >= shortest:
                edges.append(start)
        return np.array([*edges, self.cells])

    def boxes(self, edges: np.ndarray) -> sparse.csr_array:
        """(cells, boxes) between these edges."""
        return _overlaps(edges[:-1], edges[1:], self.cells).T.tocsr()


def _overlaps(starts: np.ndarray, ends: np.ndarray, cells: int) -> sparse.csr_array:
    firsts = np.floor(starts).astype(int).clip(0, cells - 1)
    counts = np.maximum(np.ceil(ends).astype(int).clip(None, cells) - firsts, 1)
    row = np.repeat(np.arange(len(starts)), counts)
    cell = firsts[row] + np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
    shares = np.clip(np.minimum(ends[row], cell + 1) - np.maximum(starts[row], cell), 0, 1)
    kept = shares > 0
    return sparse.csr_array((shares[kept], (row[kept], cell[kept])), (len(starts), cells))


class Design:
    """The matrix that maps one factor's coefficients to a curve, given the other factor's."""

    def __init__(
        self,
        frame: np.ndarray,
        own: np.ndarray,
        other: np.ndarray,
        value: np.ndarray,
        shape: tuple[int, int, int],
    ) -> None:
        frames, size, others = shape
        self._shape = frames, size
        self._entries = sparse.csc_array(
            (value, (frame * size + own, other)), shape=(frames * size, others)
        )
        self._tensor = frame, own, other, value

    @cached_property
    def _squares(self) -> sparse.csc_array:
        return self._entries.power(2)

    @cached_property
    def _products(self) -> sparse.csc_array:
        """The sum over frames of T[j, m, l] T[j, m, l'], for each m of the other factor."""
        frame, own, other, value = self._tensor
        (frames, size), others = self._shape, self._entries.shape[1]
        row, rows = frame * others + other, frames * others
        plain = sparse.csr_array((value, (row, own)), shape=(rows, size))
        apart = sparse.csr_array((value, (row, own * others + other)), shape=(rows, size * others))
        return (plain.T @ apart).reshape(size * size, others).tocsc()

    def matrices(self, other: np.ndarray) -> np.ndarray:
        """(frames, size) for one vector of coefficients; (frames, size, r) for r columns."""
        return (self._entries @ other).reshape(*self._shape, *other.shape[1:])

    def variances(self, variance: np.ndarray) -> np.ndarray:
        """The variance of each entry of the matrix, for independent coefficients."""
        return (self._squares @ variance).reshape(self._shape)

    def spread(self, variance: np.ndarray) -> np.ndarray:
        """What the variances of independent coefficients add to the mean of matrix' matrix."""
        return (self._products @ variance).reshape(self._shape[1], -1)


class Convolution:
    """Curves from input and kernel coefficients, for one study's frames."""

    def __init__(
        self,
        grid: TimeGrid,
        weights: np.ndarray,
        input_basis: sparse.csr_array,
        kernel_basis: sparse.csr_array,
    ) -> None:
        self.grid, self.input_basis, self.kernel_basis = grid, input_basis, kernel_basis
        self.weights = weights
        self.averaging = sparse.csr_array(grid.averaging())
        frame, m, lag, value = self._tensor()
        frames, inputs, lags = len(weights), input_basis.shape[1], kernel_basis.shape[1]
        self.for_kernel = Design(frame, lag, m, value * weights[frame], (frames, lags, inputs))
        self.for_input = Design(frame, m, lag, value * weights[frame], (frames, inputs, lags))

    def input_system(
        self, kernels: np.ndarray, gram: np.ndarray, projected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The precision sum_kl gram[k, l] U_k'U_l and linear term sum_k U_k' projected[k]."""
        scale = np.sqrt(gram.diagonal())
        values, vectors = np.linalg.eigh(gram / scale / scale[:, None])
        root = scale[:, None] * vectors * np.sqrt(np.maximum(values, 1e-12))
        designs = np.stack([self.for_input.matrices(kernel) for kernel in root.T @ kernels])
        stacked = designs.reshape(-1, designs.shape[-1])
        return stacked.T @ stacked, np.linalg.solve(root, projected).ravel() @ stacked

    def curves(
        self,
        input_mean: np.ndarray,
        input_variance: np.ndarray,
        kernels: np.ndarray,
        kernel_variance: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of the curves, without the frames' weights."""
        design = self.for_kernel.matrices(input_mean)
        entries = self.for_kernel.variances(input_variance)
        variance = kernel_variance @ (design**2 + entries).T
        for spread, kernel in zip(variance, kernels, strict=True):
            spread += self.for_input.matrices(kernel) ** 2 @ input_variance
        return kernels @ design.T / self.weights, variance / self.weights**2

    def _tensor(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        frames, cells = self.averaging.shape
        shares = self.averaging.tocoo()
        # Every way for a cell of the input and a lag to land in a cell of a frame.
        ways = shares.col + 1
        lag = np.arange(ways.sum()) - np.repeat(np.cumsum(ways) - ways, ways)
        landing = sparse.csr_array(
            (
                np.repeat(shares.data, ways),
                (np.repeat(shares.row * cells + shares.col, ways) - lag, lag),
            ),
            shape=(frames * cells, cells),
        )
        inputs = sparse.kron(sparse.eye_array(frames), self.input_basis.T, format="csr")
        tensor = (inputs @ (landing @ self.kernel_basis)).tocoo()
        frame, m = np.divmod(tensor.row.astype(np.int64), self.input_basis.shape[1])
        return frame, m, tensor.col.astype(np.int64), tensor.data
