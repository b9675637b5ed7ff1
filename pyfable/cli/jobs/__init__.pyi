from .compiling import compile_ahead as compile_ahead
from .demonstrating import demo as demo
from .evaluating import evaluate as evaluate
from .forecasting import forecast as forecast, update as update
from .verifying import verify as verify
