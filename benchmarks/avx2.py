"""Run a benchmark with kernels compiled for AVX2 only, as on most laptops.

    python -m benchmarks.avx2 ets [its arguments]

The first run compiles the kernels, into a cache of their own.
"""

import os
import subprocess
import sys
from pathlib import Path

SETTINGS = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",  # otherwise numba adds all of this processor's
    "NUMBA_CACHE_DIR": str(Path(__file__).parent / "__pycache__" / "avx2"),
}

if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    command = [sys.executable, "-m", f"benchmarks.{sys.argv[1]}", *sys.argv[2:]]
    sys.exit(subprocess.run(command, env=os.environ | SETTINGS).returncode)
