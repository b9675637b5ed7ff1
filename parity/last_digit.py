"""How far R's own answer to a case moves when its input changes in the last digit.

python -m parity.last_digit PATTERN [TRIALS]

It takes each case whose name matches the pattern. Gaps are measured as a case's tolerance is.
"""

import re
import sys
import warnings
from itertools import chain

import numpy as np

import pyfable as pf
from parity.test_parity import TOPICS
from pyfable.verify.bridge import run_r

NUDGED = ("y", "values", "upper")


def nudged(inputs, seed):
    """Each value of the series, and any limit, moves by up to four in its last place."""
    rng, moved = np.random.default_rng(seed), dict(inputs)
    for name in filter(inputs.__contains__, NUDGED):
        values = np.asarray(inputs[name], float)
        moved[name] = values + rng.integers(-4, 5, values.shape) * np.spacing(values)
    return moved


def gap_between(ours, theirs):
    """The least tolerance at which two answers' numbers would agree."""
    if isinstance(theirs, dict):
        return max(gap_between(ours[name], part) for name, part in theirs.items())
    ours, theirs = (np.ravel(np.array(side, dtype=object)) for side in (ours, theirs))
    if ours.size != theirs.size or any(isinstance(item, str) for item in theirs):
        return 0.0 if ours.tolist() == theirs.tolist() else np.inf
    ours, theirs = ours.astype(float), theirs.astype(float)
    sizes = np.abs(theirs) + np.nanmax(np.abs(theirs), initial=0) / 1000
    return np.nanmax(np.abs(ours - theirs) / np.where(sizes > 0, sizes, 1), initial=0)


def compare(case, trials):
    inputs = case.inputs()
    theirs = run_r(case.r, inputs, case.packages)
    moved = [run_r(case.r, nudged(inputs, seed), case.packages) for seed in range(trials)]
    with pf.options(match_r=case.match_r):
        ours = case.python(**inputs)
    for part, expected in theirs.items():
        if (gap := gap_between(ours[part], expected)) > 1e-6:
            moves = [gap_between(answer.get(part, ()), expected) for answer in moved]
            print(
                f"| {case.name} | {part} | {gap:.1e} | {np.median(moves):.1e} | {max(moves):.1e} |"
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", pf.PyfableWarning)
    pattern, trials = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 10
    print("| Case | Part | pyfable's gap | R's median move | R's largest |\n|---|---|---|---|---|")
    for case in chain.from_iterable(TOPICS.values()):
        if re.search(pattern, case.name):
            compare(case, trials)
