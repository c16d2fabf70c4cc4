"""`csi-sense backup`"""

from pathlib import Path
from typing import Annotated

import typer

from csi_sense.backup.layout import CONFIG, HISTORY, PROFILE
from csi_sense.backup.making import back_up
from csi_sense.config.keys import SYSTEM_CONFIG, load_config
from csi_sense.terminal import ConfigOption, StateDirOption, say


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Such as hall-backup.zip.")],
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Save profiles, settings, history and identity to one file.

    Only its owner may read it, since it holds the broker's password. The daemon may be running.
    """
    config_file = config or (SYSTEM_CONFIG if SYSTEM_CONFIG.exists() else None)
    members = back_up(file, load_config(config, state_dir), config_file, say)
    profiles = sum(name.endswith(f"/{PROFILE}") for name in members)
    parts = ["identity", "settings", f"{profiles} profile{'s' * (profiles != 1)}"]
    parts += [part for part, member in {"config": CONFIG, "history": HISTORY}.items() if member in members]
    typer.echo(f"Saved {file}: {', '.join(parts)}.")
