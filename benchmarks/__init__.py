"""Every figure in docs/performance.md. They drive the installed commands with the tests' own helpers."""

import os
import sys
from pathlib import Path

# An install has its modules compiled.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.path.append(str(Path(__file__).parent.parent / "tests"))
