"""The line for a tsibble in which R's `difference` would have reached across series or gaps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from pyfable.core.departures import notice

Footing = Callable[[], list[str]]


@dataclass(frozen=True)
class CrossingFooting:
    earlier: Footing | None
    # One for each verb that took differences: whether R's would have given another result.
    checks: tuple[Callable[[], bool], ...]

    @classmethod
    def after(cls, earlier: Footing | None, check: Callable[[], bool]) -> "CrossingFooting":
        if isinstance(earlier, cls):
            return cls(earlier.earlier, (*earlier.checks, check))
        return cls(earlier, (check,))

    @cached_property
    def _differs(self) -> bool:
        return any(check() for check in self.checks)

    def __call__(self) -> list[str]:
        lines = self.earlier() if self.earlier else []
        return [*lines, notice(["tidy.difference"])] if self._differs else lines

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """It is pickled as None, so that the tsibble does not take its earlier forms along."""
        return type(None), ()
