"""Results that remember the call that made them."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pyfable.core.departures import ROWS_FOR_A_PRINTOUT, SECONDS_FOR_A_PRINTOUT, MatchR, notice
from pyfable.core.options import current_match_r
from pyfable.core.runner import OverBudgetError, costing_at_most

# True while a printout is part of another, or is made for a comparison.
_is_inner: ContextVar[bool] = ContextVar("is_inner", default=False)


@dataclass(frozen=True)
class Replay:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    options: Mapping[str, Any]
    match_r: MatchR

    def again(self) -> Any:
        """Under the options now in force, as are its arguments' own calls. It draws nothing."""
        signature = inspect.signature(self.function)
        call = signature.bind(
            *map(_again, self.args), **{k: _again(v) for k, v in self.options.items()}
        )
        call.arguments.update(
            {name: False for name in ("plot", "outplot") if name in signature.parameters}
        )
        return self.function(*call.args, **call.kwargs)


def _again(value: Any) -> Any:
    return value.replay.again() if isinstance(value, Replayable) and value.replay else value


class Replayable:
    """Its printout ends with a line on its `departures`, if it has any."""

    replay: Replay | None = None

    def __init_subclass__(cls) -> None:
        for name, wrap in (
            ("__repr__", _announcing),
            ("summary", _announcing),
            ("forecast", remembering),
        ):
            if inspect.isfunction(method := vars(cls).get(name)):
                setattr(cls, name, wrap(method))

    @cached_property
    def departures(self) -> tuple[str, ...]:
        """The names of the departures from R that changed this result.

        Its call is made again to find them. ``pf.options(match_r=...)`` reproduces most.
        """
        from pyfable.classic.departing.search import departures_of  # which needs the models

        with inner_printouts():
            return departures_of(self)

    def __getstate__(self) -> dict[str, Any]:
        """A call that was given a function is forgotten, since a lambda cannot be pickled."""
        state, replay = dict(vars(self)), self.replay
        if replay and any(map(callable, (*replay.args, *replay.options.values()))):
            del state["replay"]
        return state


def remembering(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let the function's result, if it is `Replayable`, make the call again."""
    is_method = "." in function.__qualname__

    @functools.wraps(function)
    def calling(*args: Any, **options: Any) -> Any:
        result = function(*args, **options)
        if isinstance(result, Replayable) and not any(result is one for one in args):
            # A model keeps the option that it was fitted under.
            source = args[0].replay if args and isinstance(args[0], Replayable) else None
            match_r = source.match_r if source else current_match_r()
            # pickle finds a function by its name, under which a class has the wrapper.
            vars(result)["replay"] = Replay(
                calling if is_method else function, args, options, match_r
            )
        return result

    return calling


@contextmanager
def inner_printouts() -> Iterator[None]:
    token = _is_inner.set(True)
    try:
        yield
    finally:
        _is_inner.reset(token)


def announced(result: Any, printout: Callable[[], Any]) -> Any:
    """A printout of a result, ending with the line if it is text and no part of another."""
    if _is_inner.get() or not (isinstance(result, Replayable) and result.replay):
        return printout()
    with inner_printouts():
        text = printout()
    is_quick = len(getattr(result, "x", ())) <= ROWS_FOR_A_PRINTOUT
    with suppress(OverBudgetError), costing_at_most(SECONDS_FOR_A_PRINTOUT):
        if isinstance(text, str) and is_quick and result.departures:
            return type(text)(f"{text.rstrip()}\n# {notice(result.departures)}")
    return text


def _announcing(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def printing(self: Any, *args: Any, **options: Any) -> Any:
        return announced(self, lambda: method(self, *args, **options))

    return printing
