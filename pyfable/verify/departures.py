"""Finding which of the listed departures from R lies behind a difference."""

from pyfable.compose.departing import Watched
from pyfable.core.options import using_match_r
from pyfable.tidy.tsibble.tsibble import Tsibble
from pyfable.verify.answers import Answer, Question
from pyfable.verify.clues import CONDITIONS, UNDOABLE, UNIT_ROOT, Case, Clue, Explanation


def explanation(
    question: Question, series: Tsibble, ours: Answer, theirs: Answer, tolerance: float
) -> Explanation | None:
    """What lies behind a difference. Experiments come first, since they show the cause."""

    def answer_under(match_r: frozenset[str]) -> Answer:
        with using_match_r(match_r):
            return question.ours(series)[0]

    every = Watched()
    matched = answer_under(every)
    if matched.agrees(theirs, tolerance):
        # Switch off one at a time. Those that R's numbers cannot do without are the cause.
        needed = candidates = every.consulted()
        for name in candidates:
            others = [other for other in needed if other != name]
            if others and answer_under(frozenset(others)).agrees(theirs, tolerance):
                needed = others
        return Explanation(tuple(needed), "with match_r, pyfable gives R's numbers")

    case = Case(question, question.values(series), ours, theirs, matched)
    if undone := _undone(case, theirs, tolerance):
        return undone.explanation
    if UNIT_ROOT.applies(case):
        (spared,) = question.theirs(series, spare_roots=True)
        agrees = matched.agrees(spared, tolerance) or _undone(case, spared, tolerance)
        if agrees and spared.failure is None:
            return UNIT_ROOT.explanation
    return next((clue.explanation for clue in CONDITIONS if clue.applies(case)), None)


def _undone(case: Case, theirs: Answer, tolerance: float) -> Clue | None:
    if all("upper" in answer.numbers for answer in (case.matched, theirs)):
        for clue, undo in UNDOABLE.items():
            if clue.applies(case) and case.matched.agrees(undo(case, theirs), tolerance):
                return clue
    return None
