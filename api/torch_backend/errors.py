"""The backend's errors. Where eager raises one too, the handlers written for eager catch ours."""

import torch

from hloom.dialect.errors import ExecutionError, UnsupportedError


class CheckError(ExecutionError, RuntimeError):
    """An op was given what eager rejects."""


class OutOfRangeError(CheckError, IndexError):
    """An index is out of range. Eager's class for that differs from op to op, so this is both."""


class FactorizationError(CheckError, torch.linalg.LinAlgError):  # type: ignore[misc]
    """A matrix does not have the factorisation that was asked for."""


class UnsupportedNodeError(UnsupportedError):
    """A node of a graph cannot be lowered.

    Attributes:
        is_invalid: Whether PyTorch's own checks stopped it, so that eager should reject it too.
    """

    def __init__(self, message: str, node: torch.fx.Node, is_invalid: bool) -> None:
        super().__init__(message)
        self.node, self.is_invalid = node, is_invalid

    def __reduce__(self) -> tuple[type[UnsupportedError], tuple[object, ...]]:
        return UnsupportedError, self.args
