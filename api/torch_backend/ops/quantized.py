"""Products with packed weights, spelled so that the weights are unpacked in registers."""

import platform
from typing import Any

import torch

from hloom.dialect.errors import UnsupportedError
from hloom.torch_backend.ops.checks import require
from hloom.torch_backend.ops.definition import Trace, refines
from hloom.torch_backend.tensors import Tensor

# Eager packs 4-bit weights in blocks of columns, in a way that depends on the CPU: the width of a
# block, and whether a byte holds a column from each half of it or else two neighbours.
_BLOCKS = {"AVX512": (64, True), "AVX2": (32, True), "DEFAULT": (32, False)}


@refines("_weight_int8pack_mm")
def int8_product(trace: Trace, op: Any, x: Tensor, weights: Tensor, scales: Tensor) -> Any:
    return (x.float() @ weights.float().T * scales.float()).to(x.dtype)


@refines("_weight_int4pack_mm_for_cpu")
def int4_product(trace: Trace, op: Any, x: Tensor, packed: Tensor, group: int, both: Tensor) -> Any:
    """`both` has a scale and an offset for each group and column."""
    capability = torch.backends.cpu.get_cpu_capability()
    if capability not in _BLOCKS or platform.machine() != "x86_64":
        raise UnsupportedError(f"the packing of {capability} is not known")
    (block, has_halves), columns, depth = _BLOCKS[capability], len(packed), x.shape[1]
    require(trace, group in (32, 64, 128, 256), f"a group cannot have {group} weights")
    require(trace, both.dtype == x.dtype, f"its scales must be {x.dtype}, not {both.dtype}")

    def product(start: int, end: int, width: int, has_halves: bool) -> Any:
        codes = packed[start:end].reshape(-1, depth // group, group, width // 2)
        codes = torch.stack([codes & 15, codes >> 4], -2 if has_halves else -1).flatten(-2)
        factors = both[:, start:end].float().unflatten(1, (-1, 1, width)).transpose(0, 1)
        weights = (codes.float() - 8) * factors[..., 0] + factors[..., 1]
        return x.float() @ weights.flatten(1, 2).transpose(0, 1).flatten(1)

    whole = columns - columns % block
    parts = [product(0, whole, block, has_halves)] if whole else []
    parts += [product(whole, columns, columns - whole, False)] if whole < columns else []
    return torch.cat(parts, 1).to(x.dtype)
