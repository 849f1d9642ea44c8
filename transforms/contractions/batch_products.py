"""Takes the products of a loop's inputs out of the loop, as one large product.

A recurrent network multiplies each step's input by the same weights. Done for all steps at once,
that reuses the weights from registers and runs on all threads.
"""

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.passes import Options, module_pass
from hloom.transforms import cost
from hloom.transforms.simplify import induction

# With more rows than this in a step, the product is efficient where it is.
_MAX_ROWS = 32
# A smaller product takes no longer than loading its result.
_MIN_DEPTH = 8
_MAX_RESULT_BYTES = 32 << 20


@module_pass("hloom-batch-products", optional=True)
def batch_products(module: Module, options: Options) -> None:
    """Multiply all the inputs of a loop by its weights ahead of the loop."""
    for loop in graph.walk(module.operation):
        if loop.name == "stablehlo.while" and (trips := induction.trip_count(loop)):
            body = graph.body(loop, 1)
            for op in graph.operations(body):
                if op.name == "stablehlo.dot_general":
                    _batch(loop, trips, op)
            graph.erase_dead(body)


def _batch(loop: Operation, trips: int, dot: Operation) -> None:
    dims, (lhs, rhs) = views.DotDims.of(dot), dot.operands
    side = int(_is_invariant(lhs, loop))
    step, weights = dot.operands[side], dot.operands[1 - side]
    view = graph.producer(step, "stablehlo.reshape")
    slice_ = graph.producer(step if view is None else view.operands[0], "stablehlo.dynamic_slice")
    if slice_ is None or not graph.rank(slice_.result):
        return
    if dims.lhs_batching_dimensions or not _is_invariant(weights, loop):
        return
    inputs, position = slice_.operands[0], slice_.operands[1]
    count, *rest = graph.shape(inputs)
    depth, shape = cost.contraction_depth(dot), graph.shape(dot.result)
    if (
        not _is_invariant(inputs, loop)
        or graph.shape(slice_.result) != (1, *rest)
        or count > trips
        or depth < _MIN_DEPTH
        or graph.size(step) > _MAX_ROWS * depth
        or count * graph.size_in_bytes(dot.result) > _MAX_RESULT_BYTES
    ):
        return
    contracted = (dims.lhs_contracting_dimensions, dims.rhs_contracting_dimensions)
    batched = views.DotDims((), (), tuple(d + 1 for d in contracted[side]), contracted[1 - side])
    with ir.InsertionPoint(loop), dot.location:
        steps = hlo.reshape(inputs, [count, *graph.shape(step)])
        products = hlo.dot_general(steps, weights, batched, graph.dtype(dot.result))
        if side:
            own = graph.rank(rhs) - len(contracted[1])
            order = [0, *range(own + 1, len(shape) + 1), *range(1, own + 1)]
            products = hlo.transpose(products, order)
    with ir.InsertionPoint(dot), dot.location:
        starts = [position, *[hlo.full_like(position, 0)] * len(shape)]
        graph.replace(dot, [hlo.reshape(hlo.dynamic_slice(products, starts, [1, *shape]), shape)])


def _is_invariant(value: Value, loop: Operation) -> bool:
    source = graph.producer(value)
    return bool((value.owner if source is None else source.block) != graph.body(loop, 1))
