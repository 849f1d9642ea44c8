"""Random gathers and scatters, with every kind of dimension number."""

import math
from dataclasses import dataclass

import numpy as np

from fuzz import movement, reductions
from fuzz.program import Tensor
from fuzz.values import moved, summed


@dataclass
class Windows:
    """Windows of an operand at `indices`. The fields have the names that gather gives them."""

    operand_shape: tuple
    indices: Tensor
    slice_sizes: list
    index_vector_dim: int
    offset_dims: list
    collapsed_slice_dims: list
    operand_batching_dims: list
    start_indices_batching_dims: list
    start_index_map: list

    @property
    def kept(self):
        dropped = self.collapsed_slice_dims + self.operand_batching_dims
        return [d for d in range(len(self.operand_shape)) if d not in dropped]

    @property
    def shape(self):
        batch = [n for d, n in enumerate(self.indices.shape) if d != self.index_vector_dim]
        window = [self.slice_sizes[d] for d in self.kept]
        rank = len(batch) + len(window)
        return tuple((window if d in self.offset_dims else batch).pop(0) for d in range(rank))

    def coordinates(self, indices, clamp):
        """For each dimension of the operand, where in it each element of the windows lies."""
        shape, vector_dim = self.shape, self.index_vector_dim
        grid = np.indices(shape, sparse=True)
        batch = [axis for d, axis in enumerate(grid) if d not in self.offset_dims]
        indices = np.clip(indices.astype("f8"), -(2**40), 2**40).astype("i8")
        vectors = np.moveaxis(indices, vector_dim, 0) if vector_dim < indices.ndim else [indices]
        at = [0] * len(self.operand_shape)
        for d, starts in zip(self.start_index_map, vectors, strict=True):
            at[d] = np.asarray(starts)[tuple(batch)]
            if clamp:
                at[d] = np.clip(at[d], 0, self.operand_shape[d] - self.slice_sizes[d])
        pairs = zip(self.operand_batching_dims, self.start_indices_batching_dims, strict=True)
        for d, paired in pairs:
            at[d] = batch[paired - (paired > vector_dim)]
        for d, offset_dim in zip(self.kept, self.offset_dims, strict=True):
            at[d] = at[d] + grid[offset_dim]
        return tuple(np.broadcast_to(axis, shape) for axis in at)

    def destinations(self, indices):
        """The flat position of each update that applies, and a function that lists those updates.

        As in XLA, windows apply one after another, and one that does not fit is dropped whole.
        """
        order = sorted(range(len(self.shape)), key=lambda d: d in self.offset_dims)
        at, clamped = (
            [i.transpose(order) for i in self.coordinates(indices, clamp)]
            for clamp in (False, True)
        )
        inside = np.equal(at, clamped).all(axis=0)
        flat = np.ravel_multi_index([i[inside] for i in at], self.operand_shape)
        return flat, lambda updates: updates.transpose(order)[inside]

    @property
    def scatter_numbers(self):
        return self.numbers(
            "scatter",
            "update_window_dims inserted_window_dims input_batching_dims "
            "scatter_indices_batching_dims scatter_dims_to_operand_dims",
        )

    def numbers(self, kind, names):
        fields = (
            *(self.offset_dims, self.collapsed_slice_dims, self.operand_batching_dims),
            *(self.start_indices_batching_dims, self.start_index_map, self.index_vector_dim),
        )
        pairs = zip([*names.split(), "index_vector_dim"], fields, strict=True)
        return f"#stablehlo.{kind}<{', '.join(f'{name} = {x}' for name, x in pairs)}>"


def random_windows(b, x):
    dims = range(x.rank)
    if is_rows := b.chance(0.4):
        roles = ["collapsed"] + ["window"] * (x.rank - 1)
    else:
        roles = [b.choose(["window"] * 3 + ["collapsed"] * 2 + ["batching"]) for _ in dims]
        roles[0] = "collapsed" if set(roles) == {"batching"} else roles[0]
    window, collapsed, batching = (
        [d for d in dims if roles[d] == role] for role in ("window", "collapsed", "batching")
    )
    sizes = [1] * x.rank
    for d in window:
        sizes[d] = x.shape[d] if is_rows or b.chance(0.5) else b.between(1, x.shape[d])
    indexed = [0] if is_rows else b.shuffled(window + collapsed)[: b.between(1, x.rank)]
    batch = [x.shape[d] for d in batching]
    for _ in range(b.choose([0, 1, 1, 1, 2])):
        room = 2 * b.elements // math.prod(batch + sizes)
        batch.append(max(b.extent(room), b.extent(room)))
    order = b.shuffled(range(len(batch)))
    shape, vector_dim = [batch[d] for d in order], len(batch)
    rank = len(batch) + len(window)
    offsets = list(range(rank)) if is_rows else b.shuffled(range(rank))
    if len(indexed) > 1 or b.chance(0.6):
        vector_dim = b.choose([vector_dim, b.between(0, vector_dim)])
        shape.insert(vector_dim, len(indexed))
    paired = [order.index(n) + (order.index(n) >= vector_dim) for n in range(len(batching))]
    indices = b.indices(shape, min(x.shape[d] - sizes[d] + 1 for d in indexed))
    offsets = sorted(offsets[len(batch) :])
    return Windows(
        x.shape, indices, sizes, vector_dim, offsets, collapsed, batching, paired, indexed
    )


def gather(b, x):
    if not x.rank or not x.size:
        return movement.broadcast(b, x)
    return gathered(b, x, random_windows(b, x))


def gathered(b, x, windows):
    numbers = windows.numbers(
        "gather",
        "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims "
        "start_index_map",
    )
    oracle = moved(lambda a, indices: a[windows.coordinates(indices, clamp=True)], 1)
    attributes = {"dimension_numbers": numbers, "slice_sizes": windows.slice_sizes}
    return b.op("gather", [x, windows.indices], oracle, **attributes)


def scatter(b, x):
    if not x.rank or not x.size:
        return movement.broadcast(b, x)
    return scattered(b, x, random_windows(b, x))


def scattered(b, x, windows):
    name = b.choose([None, None, *reductions.monoids(x.dtype)])

    def oracle(operand, indices, updates):
        flat, applied = windows.destinations(indices.array)

        def combine(ufunc, a, u):
            result = np.array(a).ravel()
            if ufunc is None:
                result[flat] = applied(u)
            else:
                ufunc.at(result, flat, applied(u))
            return result.reshape(a.shape)

        if name is None:
            result = moved(lambda a, u: combine(None, a, u))(operand, updates)
        elif name == "add":
            terms = 1 + int(np.bincount(flat).max(initial=0))
            result = summed(lambda a, u: combine(np.add, a, u), [operand, updates], x.dtype, terms)
        else:
            result = reductions.folded(name, combine, [operand, updates])
        return result.unknown_where(indices.error is not None)

    numbers = windows.scatter_numbers
    operands = [x, windows.indices, b.like(windows.shape, x.dtype)]
    region = reductions.region(name, x.dtype)
    return b.op("scatter", operands, oracle, region=region, scatter_dimension_numbers=numbers)
