"""The class of every figure. Importing this module imports matplotlib."""

import matplotlib.pyplot as plt
from matplotlib.figure import Figure


class ShownOnce(Figure):
    """A figure that a notebook shows once.

    A notebook shows a cell's value, and then each figure that pyplot holds, which would include
    this one. Closing only ends pyplot's hold: the figure can still be edited, shown and saved.
    """

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        if plt.get_backend().endswith("inline"):
            plt.close(self)
        return {}  # IPython goes on to its usual ways of showing a figure
