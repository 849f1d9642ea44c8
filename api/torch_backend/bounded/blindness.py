"""Whether the lowering of an op is right for any sizes that its labels may stand for.

A lowering, or one of PyTorch's decompositions, may put a size into a constant, as a mean does with
its count. That shows when the op is lowered for two sets of labels. A comparison of sizes, as in
`trace`, need not show, so only ops that are known to make none are tried.
"""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_map

from hloom.dialect import constants, graph
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.extents import Extents, is_prime
from hloom.torch_backend import tensors
from hloom.torch_backend.tracer import Tracer
from hloom.transforms import scans

_LISTS_OF_SIZES = ("limit_indices", "slice_sizes", "window_dimensions")
# Besides those that PyTorch tags as pointwise.
_NAMES = """
    _assert_async _assert_scalar _assert_tensor_metadata _int_mm _log_softmax
    _log_softmax_backward_data _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training _prelu_kernel _safe_softmax
    _scaled_dot_product_flash_attention_for_cpu _scaled_dot_product_flash_attention_for_cpu_backward
    _softmax _softmax_backward_data _to_copy _unsafe_index _weight_int4pack_mm_for_cpu
    _weight_int8pack_mm addmm addmv alias all amax amin aminmax any argmax argmin avg_pool2d baddbmm
    bernoulli binary_cross_entropy binary_cross_entropy_with_logits bmm clone convert_element_type
    convolution convolution_backward copy cumprod cumsum detach dot elu elu_backward embedding
    embedding_dense_backward empty empty_like fill floor_divide gather gelu gelu_backward glu
    glu_backward hardsigmoid hardsigmoid_backward hardswish hardswish_backward hardtanh
    hardtanh_backward huber_loss index index_add index_copy index_fill index_put index_select
    leaky_relu leaky_relu_backward lift_fresh_copy linalg_vector_norm log_sigmoid_backward
    log_sigmoid_forward logsumexp masked_fill max max_pool2d_with_indices mean min mish mm mse_loss
    mse_loss_backward mv native_batch_norm native_batch_norm_backward native_dropout
    native_dropout_backward native_group_norm native_layer_norm native_layer_norm_backward new_empty
    new_ones new_zeros nll_loss_backward nll_loss_forward normal ones ones_like permute prod rand
    rand_like randint randint_like randn randn_like rsub scatter scatter_add scatter_reduce
    smooth_l1_loss softplus softplus_backward stack std sum t threshold_backward transpose tril triu
    unbind uniform unsqueeze var var_mean view_as_complex view_as_real zeros zeros_like
"""
_COMPARE_NO_SIZES = frozenset(_NAMES.split())


class Label(int):
    """An argument of an op that stands for a size."""


class _Like(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any


class Blindness:
    def __init__(self) -> None:
        self._known: dict[Hashable, bool] = {}

    def holds(
        self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any], extents: Extents
    ) -> bool:
        name = op.overloadpacket.__name__
        if torch.Tag.pointwise not in op.tags and name not in _COMPARE_NO_SIZES:
            return False
        key = op, repr(tree_map(_outline, (args, kwargs)))
        if key not in self._known:
            primes = filter(is_prime, itertools.count(2 * max(extents.labels)))
            others = [next(primes) if is_prime(label) else label for label in extents.labels]
            moved = Extents(0, extents.labels, others).greatest
            self._known[key] = _lowered(op, args, kwargs, extents, int) == _lowered(
                op, args, kwargs, Extents(0, others, others), moved
            )
        return self._known[key]


def _outline(x: Any) -> Any:
    if isinstance(x, torch.Tensor):
        return repr(_Like(tuple(x.shape), x.dtype))
    return f"label {int(x)}" if isinstance(x, Label) else x


def _lowered(
    op: Any, args: Sequence[Any], kwargs: Mapping[str, Any], extents: Extents, moved: Any
) -> list[Hashable]:
    """The ops that it becomes, with the number of its extent in place of each label."""
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        function = graph.new_function("main", [], [], {})
    block = graph.body(function)
    tracer = Tracer(block, extents.varies)

    def stand_in(x: Any) -> Any:
        if not isinstance(x, torch.Tensor):
            return moved(int(x)) if isinstance(x, Label) else x
        fake = torch.empty(list(map(moved, x.shape)), dtype=x.dtype, device="cpu")
        type_ = tensors.element_type(x.dtype).tensor(fake.shape)
        tracer.bind(fake, block.add_argument(type_, ir.Location.current))
        return fake

    with ir.InsertionPoint(block):
        tracer.apply(op, *tree_map(stand_in, (args, kwargs)))
    numbers: dict[Value, int] = {}

    def blind(size: int) -> Hashable:
        number = extents.find(size)
        return size if number is None else (number, size // extents.labels[number])

    def described(inner: Operation) -> Hashable:
        values = [numbers.setdefault(x, len(numbers)) for x in (*inner.operands, *inner.results)]
        shapes = [tuple(map(blind, graph.shape(x))) for x in inner.results]
        attributes: dict[str, Any] = graph.attributes(inner)
        for name in attributes.keys() & _LISTS_OF_SIZES:
            attributes[name] = tuple(map(blind, graph.integers(inner, name)))
        if inner.name == "stablehlo.constant" and constants.is_splat(inner):
            attributes["value"] = attributes["value"].get_splat_value()
        elif inner.name == "stablehlo.reduce_window" and scans.is_scan(inner):
            del attributes["padding"]
        return inner.name, *values, *shapes, *attributes.items()

    return [described(inner) for inner in graph.walk(function) if inner != function]
