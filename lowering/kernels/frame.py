"""What an emitter has to work with: a kernel's phases, and its memory within one of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from hloom.dialect import native
from hloom.dialect.bindings import Type, Value
from hloom.dialect.errors import unsupported
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering.anchors.block import Block
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.buffers.slots import aligned
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.evaluator import Source
from hloom.lowering.vectorize.lengths import Lengths
from hloom.lowering.vectorize.nest import Axis


class Piece(NamedTuple):
    """Scratch memory of `size` bytes, `offset` from `base`."""

    base: Var
    offset: int
    size: int


def pieces(base: Var, sizes: Mapping[str, int], offset: int = 0) -> dict[str, Piece]:
    found = {}
    for name, size in sizes.items():
        found[name] = Piece(base, offset, size)
        offset += aligned(size)
    return found


@dataclass(frozen=True)
class Frame:
    """A fusion's memory inside one phase.

    Attributes:
        task: Which of the phase's `tasks` this is, or None if there is just one.
        pieces: The scratch memory that the schedule names.
    """

    fusion: Fusion
    target: Target
    sources: Mapping[Value, Source]
    outputs: Sequence[Buffer]
    task: Var | None
    tasks: int
    pieces: Mapping[str, Piece]
    lengths: Lengths

    def share(self, count: Index | int) -> tuple[nest.Bound, nest.Bound]:
        """The start and the end of this task's part of `count` items."""
        total = nest.bound(Index() + count)
        return (0, total) if self.task is None else nest.part(total, self.tasks, self.task)

    def each(self, count: Index | int, visit: Callable[[Index], None]) -> None:
        """Visit the items of this task's part."""
        count = Index() + count
        if self.task is not None and count == Index(self.tasks):
            visit(Index.of(self.task, 0, self.tasks - 1))
        else:
            nest.loop(*self.share(count), (0, count.bounds[1]), visit)

    def axes(self, axes: Sequence[Axis], lengths: Sequence[Index]) -> list[Axis]:
        """This task's part of `axes`, in a space whose dimensions have these true sizes."""
        return nest.of_task(nest.sized(axes, lengths), self.task)

    def scratch(self, name: str, layout: Layout, offset: int = 0) -> Buffer:
        """A tensor in a piece of scratch memory, `offset` bytes in."""
        piece = self.pieces.get(name)
        if piece is None or offset + layout.bytes > piece.size:
            needed = f"{offset + layout.bytes} bytes of {name!r}"
            raise unsupported(self.fusion.function, f"has a schedule that lacks {needed}")
        return layout.at(native.offset(piece.base, piece.offset + offset), self.target)

    def scratch_tensors(
        self, name: str, elements: Sequence[Type], shape: Sequence[int]
    ) -> list[Buffer]:
        """A tensor of each element type, one after another in a piece."""
        buffers, offset = [], 0
        for element in elements:
            buffers.append(self.scratch(name, Layout.of(element, shape), offset))
            offset += aligned(buffers[-1].bytes)
        return buffers


class Kernel(ABC):
    """A fusion that is being emitted: one that is launched, or a stage on one `block` of rows."""

    def __init__(self, fusion: Fusion, target: Target, block: Block) -> None:
        self.fusion, self.target, self.block = fusion, target, block
        self._copies: dict[Value, tuple[str, Layout]] = {}

    @abstractmethod
    def _next_frame(self) -> AbstractContextManager[Frame]: ...

    @contextmanager
    def phase(self) -> Iterator[Frame]:
        """Build what each task of the schedule's next phase runs."""
        with self._next_frame() as frame:
            copies = {x: frame.scratch(*place) for x, place in self._copies.items()}
            yield replace(frame, sources={**frame.sources, **copies})

    def read_from(self, tensor: Value, name: str, layout: Layout) -> None:
        """Have the later phases find `tensor` in a piece of scratch memory."""
        self._copies[tensor] = name, layout
