from .correlations import plot_correlations as plot_correlations, tsdisplay as tsdisplay
from .forecasts import (
    add_forecast as add_forecast,
    plot_filtering as plot_filtering,
    plot_forecast as plot_forecast,
    plot_inverse_roots as plot_inverse_roots,
)
from .portfolio import (
    plot_class_grid as plot_class_grid,
    plot_concentration as plot_concentration,
    plot_control_chart as plot_control_chart,
)
from .ranks import plot_ranking as plot_ranking
from .seasons import (
    plot_cycles as plot_cycles,
    plot_decomposition as plot_decomposition,
    plot_marked_seasons as plot_marked_seasons,
    plot_swings as plot_swings,
    plot_theta as plot_theta,
    plot_trend as plot_trend,
)
from .series import add_values as add_values, plot_panels as plot_panels, plot_values as plot_values
from .smooth import plot_model as plot_model, plot_smooth_forecast as plot_smooth_forecast
