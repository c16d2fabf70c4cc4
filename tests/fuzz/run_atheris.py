"""Coverage-guided fuzzing: `run_atheris.py [SECONDS [TARGET...]]`. Failing inputs are saved in build/."""

import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent))
with atheris.instrument_imports(include=["csi_sense", "zipfile", "yaml"]):
    from fuzz.targets import SEEDS

TARGETS = {target.__name__: target for target in SEEDS}


def fuzz(name, seconds):
    Path("build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS[TARGETS[name]]):
            Path(corpus, str(number)).write_bytes(seed)
        limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=1024", "-malloc_limit_mb=256"]
        reporting = [f"-artifact_prefix=build/{name}-", "-verbosity=0", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], corpus, *limits, *reporting], TARGETS[name])
        atheris.Fuzz()


seconds, *names = sys.argv[1:] or ["60"]
if len(names) == 1:
    fuzz(names[0], seconds)
# libFuzzer ends its process, so each target gets its own.
failed = [name for name in names or TARGETS if subprocess.call([sys.executable, __file__, seconds, name])]
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
