"""The history as one file, for a backup. Clips stay behind."""

import shutil
from pathlib import Path

from csi_sense.errors import explained
from csi_sense.history.archive import Archive
from csi_sense.history.database import Database
from csi_sense.storage import make_folder, replacing


def take_snapshot(state_dir: Path, target: Path) -> bool:
    """False if there is no history. The daemon may be running."""
    archive = Archive(state_dir)
    with explained(f"{archive.path}"):
        later = archive.journal.read()
        if not archive.path.exists():
            return False
        with Database.opened(archive.path) as database:
            database.copy_to(target)
        with Database.opened(target, writable=True) as copy:
            copy.save(later.values())
    return True


def check_snapshot(path: Path) -> None:
    with explained("the history"), Database.opened(path) as database:
        database.check()


def put_back(source: Path | None, state_dir: Path) -> None:
    """None leaves no history. The daemon must not be running."""
    archive = Archive(state_dir)
    with explained(f"{archive.path}"):
        # SQLite would roll an unfinished commit of the old file into the new one.
        Path(f"{archive.path}-journal").unlink(missing_ok=True)
        if source is None:
            archive.path.unlink(missing_ok=True)
        else:
            make_folder(archive.folder)
            with source.open("rb") as snapshot, replacing(archive.path) as file:
                shutil.copyfileobj(snapshot, file)
        archive.journal.clear()
