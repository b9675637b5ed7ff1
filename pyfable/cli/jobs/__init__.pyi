from .demonstrating import demo as demo
from .evaluating import evaluate as evaluate
from .forecasting import forecast as forecast, update as update
from .verifying import verify as verify
