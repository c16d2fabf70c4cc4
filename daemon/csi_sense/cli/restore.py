"""`csi-sense restore`"""

from pathlib import Path
from typing import Annotated

import typer

from csi_sense.backup.restoring import restore, undo_restore
from csi_sense.errors import CsiSenseError
from csi_sense.terminal import ConfigOption, StateDirOption, say


def command(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="From `csi-sense backup`.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last restore.")] = False,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Make this the sensor that a backup was taken of.

    Stop the daemon first. The backup is checked before anything changes, and --undo takes it back.
    """
    if undo == (file is not None):
        raise CsiSenseError("give a backup's FILE, or --undo")
    done = restore(file, config, state_dir, say) if file else undo_restore(config, state_dir, say)
    what = f"Restored {done.manifest.name}" if file else "Undid the last restore"
    config_file = f", and its config in {done.install.config_file}" if done.has_config else ""
    typer.echo(f"{what}: its state is in {done.install.state_dir}{config_file}.")
    say("Start the daemon again. `csi-sense restore --undo` takes this back.")
