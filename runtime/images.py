"""From a lowered module to an image."""

from dataclasses import replace

from hloom.dialect import abi, constants, graph, image
from hloom.dialect.bindings import Attribute, Module, Operation, Type, ir
from hloom.dialect.constants import Array
from hloom.dialect.dtypes import from_mlir, from_numpy
from hloom.dialect.image import Constant, CustomCall, Derivation, Image
from hloom.dialect.passes import Options
from hloom.dialect.signature import Signature, TensorSpec
from hloom.dialect.target import host_features, of_cpu
from hloom.runtime.codegen import Codegen

_ENTRIES = {abi.ENTRY_PREFIX + "main": image.MAIN, abi.ENTRY_PREFIX + abi.PREPARE: image.PREPARE}


def build_image(
    module: Module, signature: Signature, options: Options, codegen: Codegen
) -> tuple[Image, list[Array]]:
    """The image of `module`, which is used up, and its constants, as views into the context."""
    cpu = options.target.cpu
    arrays, described = [], []
    for op in graph.operations(module.body):
        if op.name == abi.CONSTANT:
            arrays.append(array := constants.read(op))
            spec = TensorSpec(array.shape, from_numpy(array.dtype))
            described.append(Constant(spec, abi.FOR_PREPARE not in op.attributes))
            op.erase()
        elif graph.symbol(op) in _ENTRIES:
            ir.SymbolTable.set_symbol_name(op, _ENTRIES[graph.symbol(op)])
    top = module.operation
    aliases = graph.integers(top, abi.ALIASES)
    derived = list(top.attributes.get(abi.DERIVED, ()))
    added = [_spec(type_.value) for type_, _, _ in derived]
    built = Image(
        signature=replace(signature, arguments=(*signature.arguments, *added)),
        threads=options.threads,
        objects=(),
        features=host_features() if cpu is None else of_cpu(cpu).features,
        scratch_bytes=scratch_bytes(module, options.threads),
        prepared_bytes=_bytes(top, abi.PREPARED_BYTES),
        constants=tuple(described),
        aliases=tuple(zip(aliases[::2], aliases[1::2], strict=True)),
        routines=tuple(name.value for name in top.attributes.get(abi.LAPACK, ())),
        calls=tuple(map(_custom_call, top.attributes.get(abi.CALLS, ()))),
        polls=abi.POLLS in top.attributes,
        is_threaded=abi.THREADED in top.attributes,
        derived=tuple(Derivation(tuple(at), text.value) for _, at, text in derived),
    )
    return replace(built, objects=codegen.finish()), arrays


def scratch_bytes(module: Module, threads: int) -> int:
    top = module.operation
    return _bytes(top, abi.ARENA_BYTES) + threads * _bytes(top, abi.WORKER_BYTES)


def _bytes(top: Operation, name: str) -> int:
    return graph.integer(top, name) if name in top.attributes else 0


def _spec(type_: Type) -> TensorSpec:
    return TensorSpec(tuple(type_.shape), from_mlir(type_.element_type))


def _custom_call(described: Attribute) -> CustomCall:
    target, type_, layouts, config = described
    operands, results = (tuple(map(_spec, x)) for x in (type_.value.inputs, type_.value.results))
    return CustomCall(target.value, operands, results, tuple(map(tuple, layouts)), str(config))
