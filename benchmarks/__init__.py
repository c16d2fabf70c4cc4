"""Every figure in docs/performance.md. They drive the installed commands with the tests' own helpers."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
