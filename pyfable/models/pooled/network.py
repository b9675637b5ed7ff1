"""A small LSTM that reads a window a cycle at a time, and predicts all its steps at once."""

import importlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.core.state import record
from pyfable.models.pooled.learners import Learner, Trained
from pyfable.models.pooled.windows import Windows

BATCH = 256
LEARNING_RATE = 5e-3
_seeding = threading.Lock()  # PyTorch starts its layers from one generator for the whole process


def require_torch() -> Any:
    try:
        return importlib.import_module("torch")
    except ImportError:
        raise bad_call(
            "RNN needs PyTorch.", 'install the extra: `pip install ".[torch]"`.'
        ) from None


@dataclass(frozen=True)
class Lstm(Learner):
    hidden: int
    epochs: int
    seed: int

    def train(self, windows: Windows, targets: Floats, is_sparse: bool) -> "Network":
        torch = require_torch()
        inputs = _sequences(windows).float()
        wanted = torch.tensor(targets).float()
        layers = _layers(inputs.shape[2], self.hidden, targets.shape[1], self.seed)
        order = np.random.default_rng(self.seed)
        batches = [
            rows
            for _ in range(self.epochs)
            for rows in np.array_split(order.permutation(len(targets)), -(-len(targets) // BATCH))
        ]
        optimiser = torch.optim.Adam(layers.parameters(), LEARNING_RATE)
        for number, rows in enumerate(batches):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - number / len(batches))
            errors = (_run(layers, inputs[rows]) - wanted[rows])[~wanted[rows].isnan()]
            optimiser.zero_grad()
            (errors.square() if is_sparse else errors.abs()).sum().div(len(rows)).backward()
            torch.nn.utils.clip_grad_norm_(layers.parameters(), 1.0)
            optimiser.step()
        weights = {name: one.double().numpy() for name, one in layers.state_dict().items()}
        return Network(self.hidden, weights)


@record("pooled.network", eq=False)
class Network(Trained):
    hidden: int
    weights: Mapping[str, Floats]

    def predict(self, windows: Windows, steps: int) -> Floats:
        torch, inputs = require_torch(), _sequences(windows)
        layers = _layers(inputs.shape[2], self.hidden, windows.source.shape.steps, 0).double()
        layers.load_state_dict({name: torch.tensor(one) for name, one in self.weights.items()})
        with torch.no_grad():
            predictions = torch.cat([_run(layers, part) for part in inputs.split(16 * BATCH)])
        # Single precision hides the last digits, which depend on the size of the batch.
        return predictions[:, :steps].float().double().numpy()

    def describe(self) -> str:
        return f"an LSTM with {self.hidden} units"


def _sequences(windows: Windows) -> Any:
    """Of shape (windows, cycles, periods of a cycle), oldest first."""
    cycle, count = windows.source.shape.cycle, len(windows.recent)
    padded = np.pad(windows.recent, ((0, 0), (0, -windows.recent.shape[1] % cycle)))
    return require_torch().tensor(padded[:, ::-1].reshape(count, -1, cycle).copy())


def _layers(width: int, hidden: int, steps: int, seed: int) -> Any:
    torch = require_torch()
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        memory = torch.nn.LSTM(width, hidden, batch_first=True)
        head = torch.nn.Linear(hidden + width, steps)
    # Untrained, it forecasts the window's centre.
    for values in head.parameters():
        torch.nn.init.zeros_(values)
    return torch.nn.ModuleDict({"memory": memory, "head": head})


def _run(layers: Any, inputs: Any) -> Any:
    """The head sees the last cycle itself too, which the LSTM's bounded state cannot pass on."""
    states, _ = layers["memory"](inputs)
    return layers["head"](require_torch().cat([states[:, -1], inputs[:, -1]], dim=1))
