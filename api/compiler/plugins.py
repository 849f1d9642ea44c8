"""Reading a user's rules and passes from files, modules and objects."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypeAlias, Union

from hloom.dialect import locks
from hloom.dialect.errors import Error, describe_exception
from hloom.dialect.passes import Pass

if TYPE_CHECKING:
    from hloom.transforms.simplify import Rule

PluginLike: TypeAlias = Union[str, os.PathLike[str], ModuleType, "Rule", Pass]


@dataclass(frozen=True)
class Plugin:
    """Some rules and passes, in the order in which they are written.

    Attributes:
        name: The path of the file, or the name of the module, rule or pass.
        source: What the file held when it was run; None for a plugin that came as an object.
    """

    name: str
    source: bytes | None
    rules: tuple["Rule", ...]
    passes: tuple[Pass, ...]

    @classmethod
    def from_source(cls, name: str, source: bytes) -> "Plugin":
        """Run `source` as a Python module that nothing else shares."""
        module = ModuleType(f"hloom_plugin_{os.urandom(16).hex()}")
        module.__file__ = name
        # `dataclass` looks up the module of a class while the class is being defined.
        sys.modules[module.__name__] = module
        try:
            exec(compile(source, name, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise Error(f"plugin {name} raised {describe_exception(error, name)}") from error
        finally:
            del sys.modules[module.__name__]
        return cls._of(name, source, list(vars(module).values()))

    @classmethod
    def _of(cls, name: str, source: bytes | None, members: list[object]) -> "Plugin":
        distinct = {id(member): member for member in members}.values()
        rules = tuple(member for member in distinct if isinstance(member, _rule_type()))
        passes = tuple(member for member in distinct if isinstance(member, Pass))
        if not rules and not passes:
            raise Error(f"plugin {name} defines nothing with @rule or @module_pass")
        return cls(name, source, rules, passes)


def load(plugins: PluginLike | Iterable[PluginLike]) -> tuple[Plugin, ...]:
    """Read each plugin afresh. A file that is named twice counts once."""
    if isinstance(plugins, str | bytes) or not isinstance(plugins, Iterable):
        plugins = [plugins]
    loaded: dict[object, Plugin] = {}
    for given in list(plugins):
        key = os.path.realpath(given) if isinstance(given, str | os.PathLike) else id(given)
        if key not in loaded:
            loaded[key] = _load(given)
    return tuple(loaded.values())


def _rule_type() -> type["Rule"]:
    """The simplifier takes long to import, and a program from the disk cache does without."""
    with locks.importing:
        from hloom.transforms.simplify import Rule
    return Rule


def _load(given: object) -> Plugin:
    if isinstance(given, Plugin):
        return given
    if isinstance(given, (_rule_type(), Pass)):
        return Plugin._of(given.name, None, [given])
    if isinstance(given, ModuleType):
        return Plugin._of(given.__name__, None, list(vars(given).values()))
    if not isinstance(given, str | os.PathLike):
        raise Error(f"a plugin is a path, a module, a rule or a pass, not {given!r}")
    try:
        source = Path(given).read_bytes()
    except OSError as error:
        raise Error(f"cannot read plugin {os.fspath(given)}: {error.strerror}") from None
    return Plugin.from_source(os.fspath(given), source)
