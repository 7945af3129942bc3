"""Started by path, as `python -I /tests/grader/__main__.py`, so that nothing of /app can be imported."""

import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
runpy.run_module("grader.main", run_name="__main__")
