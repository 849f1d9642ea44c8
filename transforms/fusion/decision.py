"""The answer to whether two things fuse."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Decision:
    """Consent, or a refusal with its reason."""

    reason: str | None = None

    @classmethod
    def allow(cls) -> "Decision":
        return cls()

    @classmethod
    def refuse(cls, reason: str) -> "Decision":
        return cls(reason)

    def __bool__(self) -> bool:
        return self.reason is None
