from .displays import (
    gg_tsdisplay as gg_tsdisplay,
    gg_tsresiduals as gg_tsresiduals,
    plot_correlations as plot_correlations,
)
from .forecasts import (
    layer_forecasts as layer_forecasts,
    plot_fitted as plot_fitted,
    plot_forecasts as plot_forecasts,
)
from .generics import autolayer as autolayer, autoplot as autoplot
from .lines import (
    layer_data as layer_data,
    plot_components as plot_components,
    plot_data as plot_data,
)
from .scatter import gg_lag as gg_lag, scatter_matrix as scatter_matrix
from .seasonal import gg_season as gg_season, gg_subseries as gg_subseries
