"""Speed and accuracy beside the fastest peers."""

import os

# Idle BLAS threads spin, which would double a peer's CPU time. This runs before numpy loads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
