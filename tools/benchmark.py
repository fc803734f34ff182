"""Times tfcap and its peers. Run it from the checkout's root; --help says more.

python tools/benchmark.py --data_root=DATA --work_dir=DIR [--only=ROW]... [--json]
"""

import os
import sys

if __name__ == "__main__":
    # A script cannot import the package that it lies in, and a module run with -m can.
    os.execv(sys.executable, [sys.executable, "-m", "tools.benchmarks.benchmark", *sys.argv[1:]])
