"""What every schedule holds, and its form in the IR."""

import dataclasses
import types
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from typing import Any, ClassVar

from hloom.dialect import graph
from hloom.dialect.bindings import Attribute, Operation, Type, ir
from hloom.dialect.errors import unsupported
from hloom.lowering.buffers.slots import aligned
from hloom.lowering.vectorize.buffer import Layout

# On a fusion: its `Schedule`.
SCHEDULE = "hloom.schedule"
ROUND = "round"
_STRATEGY = "strategy"


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Every decision about one kernel. Each strategy is a subclass, and has an emitter.

    Fields are integers, booleans, strings, enums, and sequences, mappings and dataclasses of those.

    Attributes:
        tasks: How many tasks each phase has. A phase starts when the one before has ended.
        rounds: How often the last phase runs. If more than once, the shared piece `ROUND` counts.
        shared: The bytes of each piece of scratch memory that all tasks and phases see.
        private: The same for the pieces that each thread has to itself, within one task.
        threshold: A number, then sizes. Threads share the tasks once their true product reaches it.
        inline: Whether the kernel joins its caller, so that its values can stay in registers.
    """

    STRATEGIES: ClassVar[dict[str, type["Schedule"]]] = {}
    strategy: ClassVar[str] = "nothing"

    tasks: Sequence[int] = ()
    rounds: int = 1
    shared: Mapping[str, int] = field(default_factory=dict)
    private: Mapping[str, int] = field(default_factory=dict)
    threshold: Sequence[int] = ()
    inline: bool = False

    def __init_subclass__(cls, strategy: str) -> None:
        cls.strategy = strategy
        Schedule.STRATEGIES[strategy] = cls

    @property
    def shared_bytes(self) -> int:
        return sum(map(aligned, self.shared.values()))

    @property
    def private_bytes(self) -> int:
        return sum(map(aligned, self.private.values()))


Schedule.STRATEGIES[Schedule.strategy] = Schedule


@dataclass(frozen=True, kw_only=True)
class Versions(Schedule, strategy="versions"):
    """The first version whose limit holds the true product of `sizes` runs, or else the last."""

    sizes: Sequence[int]
    limits: Sequence[int]
    versions: Sequence[Schedule]

    @property
    def shared_bytes(self) -> int:
        return max(version.shared_bytes for version in self.versions)

    @property
    def private_bytes(self) -> int:
        return max(version.private_bytes for version in self.versions)


def scratch_bytes(elements: Sequence[Type], shape: Sequence[int]) -> int:
    """The size of a piece of scratch memory that holds a tensor of each element type."""
    return sum(aligned(Layout.of(element, shape).bytes) for element in elements)


def write(function: Operation, schedule: Schedule) -> None:
    function.attributes[SCHEDULE] = _encode(schedule)


def read(function: Operation) -> Schedule:
    try:
        schedule: Schedule = _decode(function.attributes[SCHEDULE], Schedule)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise unsupported(function, f"has no valid {SCHEDULE}: {error}") from None
    return schedule


def _encode(value: Any) -> Attribute:
    if type(value) is int:
        return graph.i64_attribute(value)
    if isinstance(value, Enum):
        return ir.StringAttr.get(value.name.lower())
    if isinstance(value, str):
        return ir.StringAttr.get(value)
    if isinstance(value, bool):
        return ir.BoolAttr.get(value)
    if isinstance(value, dict):
        return ir.DictAttr.get({name: _encode(item) for name, item in value.items()})
    if isinstance(value, list | tuple | range):
        if all(type(item) is int for item in value):
            return graph.array_attribute(value)
        return ir.ArrayAttr.get([_encode(item) for item in value])
    entries = {_STRATEGY: ir.StringAttr.get(value.strategy)} if isinstance(value, Schedule) else {}
    for member in dataclasses.fields(value):
        item = getattr(value, member.name)
        is_optional = not member.default is member.default_factory is dataclasses.MISSING
        is_empty = isinstance(item, list | tuple | dict) and not item
        if not (item is None or item == member.default or (is_optional and is_empty)):
            entries[member.name] = _encode(item)
    return ir.DictAttr.get(entries)


@cache
def _members(record: type) -> dict[str, Any]:
    return {member.name: member.type for member in dataclasses.fields(record)}


@cache
def _generic(type_: Any) -> tuple[Any, tuple[Any, ...]]:
    return typing.get_origin(type_), typing.get_args(type_)


def _decode(attribute: Any, type_: Any) -> Any:
    if type_ is int or type_ is bool or type_ is str:
        return type_(attribute if isinstance(attribute, int) else attribute.value)
    origin, arguments = _generic(type_)
    if origin is types.UnionType:
        return _decode(attribute, arguments[0])
    if origin is Mapping:
        return {entry.name: _decode(entry.attr, arguments[1]) for entry in attribute}
    if origin is not None:
        return tuple(_decode(item, arguments[0]) for item in attribute)
    if issubclass(type_, Enum):
        return type_[attribute.value.upper()]
    entries = {entry.name: entry.attr for entry in attribute}
    if issubclass(type_, Schedule):
        type_ = Schedule.STRATEGIES[entries.pop(_STRATEGY).value]
    members = _members(type_)
    values = {name: _decode(item, members[name]) for name, item in entries.items()}
    absent = (name for name, member in members.items() if type(None) in _generic(member)[1])
    return type_(**{**dict.fromkeys(absent), **values})
