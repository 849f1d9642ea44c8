"""Compiles a program with timers in it, and records what each pass made of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import perf_counter

from hloom.compiler import driver
from hloom.compiler import entry as entries
from hloom.compiler.pipeline import Pipeline
from hloom.dialect import abi, graph
from hloom.dialect.bindings import Module, Operation, ir
from hloom.dialect.extents import Extents
from hloom.dialect.passes import Options, Pass
from hloom.explain import assembly, kernels
from hloom.explain.benchmark import Benchmark, Inputs, benchmark
from hloom.explain.kernels import KernelGraph, Node
from hloom.explain.observed import ObservedPipeline
from hloom.explain.origins import Origins
from hloom.explain.timers import Timers
from hloom.lowering.schedule import record, schedule
from hloom.lowering.to_llvm import to_llvm
from hloom.runtime.codegen import Codegen
from hloom.source import Source
from hloom.source.held import Held
from hloom.transforms.fusion import fuse
from hloom.transforms.normalize.inline import inline_calls
from hloom.transforms.partition import partition

ENTRY = abi.ENTRY_PREFIX + entries.MAIN
_SHOWN_ELEMENTS = 16


@dataclass(frozen=True)
class Stage:
    """The module after a pass: the symbol, if any, and the text of each op at its top."""

    name: str
    seconds: float
    pieces: list[tuple[str, str]]


@dataclass
class Profile:
    """`plain` is measured without timers. The stages and the assembly have none either."""

    source: Source
    entry: str
    options: Options
    plain: Benchmark
    origins: Origins
    nodes: list[Node] = field(default_factory=list)
    rules: list[tuple[str, str, int]] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    assembly: dict[str, str] = field(default_factory=dict)

    @property
    def kernel_seconds(self) -> float:
        return sum(node.seconds for node in self.nodes)

    @property
    def notes(self) -> list[str]:
        why = self.plain.why_specialized
        specialized = why and f"These shapes have a program of their own, because {why}."
        return list(filter(None, [specialized, self._caveat()]))

    def _caveat(self) -> str:
        """A warning for when the times of the kernels do not add up to that of a call."""
        share = self.kernel_seconds / self.plain.timing.median
        if 0.75 <= share <= 1.25:
            return ""
        return (
            f"The kernels add up to {share:.0%} of a call without timers. Kernels of well under "
            "a microsecond cannot be timed exactly, and a busy machine disturbs both numbers."
        )


def profile(
    source: Source,
    entry: str,
    options: Options,
    pipeline: Pipeline,
    inputs: Inputs,
    seconds: float,
    *,
    with_code: bool,
) -> Profile:
    plain = benchmark(source, entry, options, pipeline, inputs, seconds)
    found = Profile(source, entry, options, plain, Origins(source))
    recorder = _Recorder(found, with_code)
    observed = ObservedPipeline(pipeline, recorder.run)
    watched = _WatchedSource(source.name, source.held, recorder.parsed)
    program = driver.build(watched, entry, options, observed)
    program.call(*plain.inputs)
    _attribute(found.nodes, recorder.timers, lambda: program.call(*plain.inputs), seconds)
    exactness = {rule.name: rule.exactness.value for rule in observed.rules}
    found.rules = [(name, exactness.get(name, ""), n) for name, n in observed.fired.most_common()]
    return found


class _WatchedSource(Source):
    def __init__(self, name: str, data: Held, on_parsed: Callable[[Module], None]) -> None:
        super().__init__(name, data)
        self.on_parsed = on_parsed

    def parse(self) -> Module:
        module = super().parse()
        self.on_parsed(module)
        return module


class _Recorder:
    timers: Timers

    def __init__(self, found: Profile, with_code: bool) -> None:
        self._found = found
        self._with_code = with_code

    def parsed(self, module: Module) -> None:
        if not self._found.stages:
            self._record("input", 0, module)
        # An attempt to compile for bounds may have failed.
        del self._found.stages[1:]
        inline_calls(module, with_call_sites=True)

    def run(self, step: Pass, module: Module, options: Options) -> None:
        if step is to_llvm:
            self._finish(module, options)
            return
        if step is fuse:
            self._found.origins.set_constants_aside(module)
        self._run_and_record(step, module, options)
        if step is partition:
            true = _at_true_sizes(module, self._found.plain.extents)
            self._found.nodes = KernelGraph(true, self._found.origins).nodes
            if true is not module:
                # For its marks, which lead from the timers to the nodes.
                KernelGraph(module, self._found.origins)
        if step is schedule:
            _add_schedules(self._found.nodes, module)

    def _run_and_record(self, step: Pass, module: Module, options: Options) -> None:
        start = perf_counter()
        step.run(module, options)
        self._record(step.name, perf_counter() - start, module)

    def _record(self, name: str, seconds: float, module: Module) -> None:
        if self._with_code:
            pieces = list(map(_piece, graph.operations(module.body)))
            self._found.stages.append(Stage(name, seconds, pieces))

    def _finish(self, module: Module, options: Options) -> None:
        """Lower a copy for its code, and the module itself with timers."""
        symbols = ir.SymbolTable(module.operation)
        if self._with_code:
            copy = _copy(module)
            self._run_and_record(to_llvm, copy, options)
            for op in graph.operations(copy.body):
                if op.name == abi.CONSTANT:
                    op.erase()
            with Codegen(copy, options.target.cpu, options.threads) as codegen:
                for code in codegen.finish():
                    self._found.assembly |= assembly.disassemble(code)
        self.timers = Timers(symbols[ENTRY].operation)
        to_llvm.run(module, options)


def _piece(op: Operation) -> tuple[str, str]:
    text = op.get_asm(
        large_elements_limit=_SHOWN_ELEMENTS,
        large_resource_limit=_SHOWN_ELEMENTS,
        use_local_scope=True,
        assume_verified=True,
    )
    return graph.symbol(op) if "sym_name" in op.attributes else "", text


def _copy(module: Module) -> Module:
    copy = ir.Module.create()
    for name, value in graph.attributes(module.operation).items():
        copy.operation.attributes[name] = value
    with ir.InsertionPoint(copy.body):
        for op in graph.operations(module.body):
            op.clone()
    return copy


def _at_true_sizes(module: Module, sizes: Sequence[int]) -> Module:
    """If it has labels, a copy without them, which is fit only for counting work."""
    extents = Extents.of(module.operation)
    if not extents or not sizes:
        return module
    copy, true = _copy(module), Extents(extents.argument, extents.labels, sizes)
    for op in graph.walk(copy.operation):
        for x in (*op.results, *(x for block in graph.blocks(op) for x in block.arguments)):
            if extents.any_varies([x]):
                x.set_type(graph.dtype(x).tensor(list(map(true.greatest, graph.shape(x)))))
    return copy


def _add_schedules(nodes: list[Node], module: Module) -> None:
    symbols = ir.SymbolTable(module.operation)
    for node in (node for node in nodes if node.functions):
        function = symbols[node.functions[0]].operation
        chosen = record.read(function)
        node.strategy, node.phases = chosen.strategy, list(chosen.tasks)
        node.schedule = str(function.attributes[record.SCHEDULE])


def _attribute(
    nodes: list[Node], timers: Timers, call: Callable[[], object], seconds: float
) -> None:
    """Give the nodes their times, and add a node for the copies that each one needs."""
    copies: dict[int | None, Node] = {}
    for site, (spent, launches) in zip(timers.sites, timers.measure(call, seconds), strict=True):
        if site.copied is None:
            assert site.node is not None
            node = nodes[site.node]
        elif launches:
            if site.node not in copies:
                copies[site.node] = _copy_node(nodes, site.node)
                nodes.append(copies[site.node])
            node = copies[site.node]
            moved = node.bytes * node.launches + 2 * site.copied * launches
            node.bytes = moved / (node.launches + launches)
        else:
            continue
        node.seconds += spent
        node.launches += launches


def _copy_node(nodes: list[Node], owner: int | None) -> Node:
    if owner is None:
        return Node(len(nodes), kernels.COPY, ["copy to the results"])
    lines = nodes[owner].lines
    return Node(len(nodes), kernels.COPY, [f"copy for #{owner}"], lines, producers=[owner])
