"""Matrix products and convolutions of odd shapes, in many layouts and types.

usage: python benchmarks/run.py --workloads benchmarks/sweep.py
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
from irregular import add, of_type
from jax import Array, lax
from workloads import Workload, normal

WORKLOADS: dict[str, Workload] = {}


def einsum(spec: str, *sizes: int, dtype: Any = np.float32, wide: Any = None) -> None:
    """`sizes` are those of the letters of `spec`, in alphabetical order."""
    size = dict(zip(sorted(set(spec) - set(",->")), sizes, strict=True))
    shapes = [[size[letter] for letter in term] for term in spec.partition("->")[0].split(",")]
    words = [spec.replace(",", "_").replace("->", "_"), "x".join(map(str, sizes))]
    name = "_".join(words + [np.dtype(dtype).name] * (dtype is not np.float32))
    inputs = [of_type(dtype, *shape, std=30 if dtype is np.int8 else 1) for shape in shapes]
    function = partial(jnp.einsum, spec, preferred_element_type=wide)
    add(WORKLOADS, "dot", name, function, *inputs, tolerance=1e-4)


def convolution(
    name: str, layouts: str, image: tuple[int, ...], kernel: tuple[int, ...], **window: Any
) -> None:
    lhs, rhs = layouts.split(",")
    window = {"window_strides": [1] * (len(image) - 2), "padding": "SAME"} | window
    function = partial(lax.conv_general_dilated, dimension_numbers=(lhs, rhs, lhs), **window)
    add(WORKLOADS, "conv", name, function, image, kernel)


einsum("ij,jk->ik", 1001, 997, 1009)
einsum("ji,jk->ik", 701, 1499, 503)
einsum("ij,kj->ik", 127, 1531, 3067)
einsum("ji,kj->ik", 509, 521, 523)
einsum("ij,jk->ik", 7, 2039, 4093)
einsum("ij,kj->ik", 7, 2039, 4093)
einsum("ij,jk->ik", 31, 2039, 4093)
einsum("ij,jk->ik", 3, 2039, 4093)
einsum("ij,j->i", 4093, 2039)
einsum("ij,jk->ik", 100_003, 37, 11)
einsum("ji,jk->ik", 19, 100_003, 23)
einsum("ij,jk->ik", 1499, 7, 1511)
einsum("ij,jk->ik", 67, 71, 61)
einsum("bij,bjk->bik", 50_021, 3, 3, 3)
einsum("bij,bjk->bik", 4001, 13, 11, 17)
einsum("bij,bkj->bik", 61, 97, 47, 101)
einsum("bij,bj->bi", 1009, 43, 59)
einsum("abc,cad->db", 37, 211, 29, 307)
einsum("ij,jk->ik", 509, 521, 523, dtype=ml_dtypes.bfloat16, wide=np.float32)
einsum("ij,jk->ik", 509, 521, 523, dtype=np.float16, wide=np.float32)
einsum("ij,jk->ik", 509, 521, 523, dtype=np.int8, wide=np.int32)
einsum("ij,jk->ik", 251, 263, 269, dtype=np.complex64)

convolution("odd_channels", "NHWC,HWIO", (3, 41, 43, 37), (3, 3, 37, 53))
convolution("channels_first", "NCHW,OIHW", (2, 64, 55, 57), (96, 64, 3, 3))
convolution("channels_first_small", "NCHW,OIHW", (1, 512, 7, 7), (512, 512, 3, 3))
convolution("channels_first_1x1", "NCHW,OIHW", (1, 1024, 14, 14), (256, 1024, 1, 1))
convolution("stem", "NCHW,OIHW", (1, 3, 223, 227), (64, 3, 7, 7), window_strides=(2, 2))
convolution("one_channel", "NHWC,HWIO", (1, 1021, 1019, 1), (5, 5, 1, 1))
convolution("few_outputs", "NHWC,HWIO", (1, 251, 257, 32), (3, 3, 32, 3))
convolution("dilated_1d", "NWC,WIO", (3, 4001, 61), (5, 61, 67), rhs_dilation=(4,))
convolution("audio", "NCW,OIW", (1, 80, 3001), (384, 80, 3))
convolution("volume", "NDHWC,DHWIO", (1, 23, 29, 31, 13), (3, 3, 3, 13, 24))
convolution("grouped", "NHWC,HWIO", (2, 27, 29, 256), (3, 3, 8, 256), feature_group_count=32)
convolution("depthwise", "NHWC,HWIO", (2, 55, 57, 144), (3, 3, 1, 144), feature_group_count=144)
convolution(
    "depthwise_channels_first", "NCHW,OIHW", (2, 96, 55, 57), (96, 1, 7, 7), feature_group_count=96
)
convolution(
    "transposed",
    "NHWC,HWIO",
    (2, 31, 33, 96),
    (4, 4, 96, 48),
    lhs_dilation=(2, 2),
    padding=[(2, 2), (2, 2)],
)


def _gradient(which: int, layouts: tuple[str, ...], stride: int, x: Array, w: Array) -> Array:
    def loss(x: Array, w: Array) -> Array:
        y = lax.conv_general_dilated(x, w, (stride, stride), "SAME", dimension_numbers=layouts)
        return jnp.square(y).sum()

    return jax.grad(loss, which)(x, w)


for _which, _name in enumerate(["image", "kernel"]):
    for _stride in (1, 2):
        _last = partial(_gradient, _which, ("NHWC", "HWIO", "NHWC"), _stride)
        _shapes = (7, 29, 31, 40), (3, 3, 40, 56)
        add(WORKLOADS, "conv", f"{_name}_gradient_stride_{_stride}", _last, *_shapes)
    _first = partial(_gradient, _which, ("NCHW", "OIHW", "NCHW"), 1)
    _shapes = (7, 40, 29, 31), (56, 40, 3, 3)
    add(WORKLOADS, "conv", f"{_name}_gradient_channels_first", _first, *_shapes)


def _causal_attention(q: Array, k: Array, v: Array) -> Array:
    return jax.nn.dot_product_attention(q, k, v, is_causal=True)


def _constant_weights(x: Array) -> Array:
    rng = np.random.default_rng(1)
    return jax.nn.relu(x @ normal(rng, 761, 1531)) @ normal(rng, 761, 1531).T


add(WORKLOADS, "fused", "causal_attention", _causal_attention, *[(1, 1021, 5, 48)] * 3)
add(WORKLOADS, "fused", "constant_weights", _constant_weights, (47, 761))
