"""Gather as the StableHLO spec defines it, one element at a time, and random cases of it."""

from dataclasses import dataclass

import numpy as np

INDEX_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def tensor_type(shape, dtype):
    dtype = np.dtype(dtype)
    element = {"i": "i", "u": "ui", "f": "f"}[dtype.kind] + str(8 * dtype.itemsize)
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


@dataclass
class Gather:
    operand: np.ndarray
    indices: np.ndarray
    slice_sizes: list[int]
    index_vector_dim: int
    offset_dims: list[int]
    collapsed_slice_dims: list[int]
    start_index_map: list[int]
    operand_batching_dims: list[int]
    start_indices_batching_dims: list[int]

    @property
    def window_dims(self):
        dropped = self.collapsed_slice_dims + self.operand_batching_dims
        return [d for d in range(self.operand.ndim) if d not in dropped]

    @property
    def result_shape(self):
        batch = [size for d, size in enumerate(self.indices.shape) if d != self.index_vector_dim]
        window = [self.slice_sizes[d] for d in self.window_dims]
        rank = len(batch) + len(window)
        return tuple((window if d in self.offset_dims else batch).pop(0) for d in range(rank))

    def expected(self):
        result = np.zeros(self.result_shape, self.operand.dtype)
        for index in np.ndindex(result.shape):
            at = [i for d, i in enumerate(index) if d not in self.offset_dims]
            if self.index_vector_dim < self.indices.ndim:
                at.insert(self.index_vector_dim, slice(None))
            starts = np.atleast_1d(self.indices[tuple(at)]).tolist()
            source = [0] * self.operand.ndim
            for d, start in zip(self.start_index_map, starts, strict=True):
                source[d] += min(max(start, 0), self.operand.shape[d] - self.slice_sizes[d])
            pairs = zip(self.operand_batching_dims, self.start_indices_batching_dims, strict=True)
            for d, indices_dim in pairs:
                source[d] += at[indices_dim]
            for d, result_dim in zip(self.window_dims, self.offset_dims, strict=True):
                source[d] += index[result_dim]
            result[index] = self.operand[tuple(source)]
        return result

    def module(self):
        operand, indices = (tensor_type(a.shape, a.dtype) for a in (self.operand, self.indices))
        result = tensor_type(self.result_shape, self.operand.dtype)
        sizes = ": " + ", ".join(map(str, self.slice_sizes)) if self.slice_sizes else ""
        return f"""
        func.func @main(%operand: {operand}, %indices: {indices}) -> {result} {{
          %result = "stablehlo.gather"(%operand, %indices) <{{
            dimension_numbers = #stablehlo.gather<
              offset_dims = {self.offset_dims},
              collapsed_slice_dims = {self.collapsed_slice_dims},
              operand_batching_dims = {self.operand_batching_dims},
              start_indices_batching_dims = {self.start_indices_batching_dims},
              start_index_map = {self.start_index_map},
              index_vector_dim = {self.index_vector_dim}>,
            slice_sizes = array<i64{sizes}>
          }}> : ({operand}, {indices}) -> {result}
          return %result : {result}
        }}"""


def random_gather(seed):
    """A valid gather, with starts in range, just outside it and at the ends of their type."""
    rng = np.random.default_rng(seed)

    def pick(population, count):
        return rng.permutation(list(population))[:count].astype(int).tolist()

    shape = rng.choice([1, 2, 3, 5, 11], rng.integers(1, 5)).tolist()
    roles = rng.choice(["window", "collapsed", "batching"], len(shape), p=[0.5, 0.3, 0.2])
    window, collapsed, batching = (
        np.flatnonzero(roles == role).tolist() for role in ("window", "collapsed", "batching")
    )
    sizes = [int(rng.integers(1, n + 1)) if d in window else 1 for d, n in enumerate(shape)]
    if window and rng.random() < 0.06:
        sizes[window[0]] = 0
    indexed = window + collapsed
    start_index_map = pick(indexed, rng.integers(len(indexed) + 1) or int(rng.random() < 0.8))

    batch = rng.choice([0, 1, 2, 3], len(batching) + rng.integers(3), p=[0.04, 0.26, 0.3, 0.4])
    paired = pick(range(len(batch)), len(batching))
    batch[paired] = [shape[d] for d in batching]
    indices_shape = batch.tolist()
    if len(start_index_map) == 1 and rng.random() < 0.5:
        vector_dim = len(batch)
    else:
        vector_dim = int(rng.integers(len(batch) + 1))
        indices_shape.insert(vector_dim, len(start_index_map))

    limits = np.iinfo(INDEX_TYPES[seed % len(INDEX_TYPES)])
    starts = [limits.min, limits.max, limits.max // 2 + 1, *range(max(limits.min, -1), 12), 1, 2]
    indices = np.asarray(rng.choice(np.array(starts, limits.dtype), indices_shape))
    operand = np.arange(np.prod(shape)).reshape(shape).astype(rng.choice(["f4", "i2", "f8"]))
    offset_dims = sorted(pick(range(len(batch) + len(window)), len(window)))
    paired = [d + (d >= vector_dim) for d in paired]
    return Gather(
        operand, indices, sizes, vector_dim, offset_dims, collapsed, start_index_map, batching,
        paired,
    )  # fmt: skip
