"""Lists a data set, however it is laid out. Every command takes the same ones."""

from dataclasses import replace
from pathlib import Path

from csi_sense.capture.recordings import Recording, find_recordings
from csi_sense.errors import CsiSenseError
from csi_sense_train.data.entries import Entry
from csi_sense_train.data.manifest import read_manifest
from csi_sense_train.data.named import holds_named_files, named_entries

MANIFEST = "manifest.csv"


def entries_in(source: Path) -> list[Entry]:
    """From a manifest, or a folder: with a manifest in it, of files that say what they are, or of labels."""
    return [replace(entry, source=source) for entry in _listed(source)]


def _listed(source: Path) -> list[Entry]:
    if not source.is_dir():
        return read_manifest(source)
    if manifests := [path for path in source.glob("*") if path.name.lower() == MANIFEST]:
        return read_manifest(manifests[0])
    if holds_named_files(source):
        return list(named_entries(source))
    try:
        return list(map(_entry, find_recordings(source)))
    except CsiSenseError as error:
        raise CsiSenseError(f"{error}; or list the files in a {MANIFEST} of file,label") from error


def _entry(recording: Recording) -> Entry:
    notes = {key.lower(): value.strip().lower() for key, value in recording.notes().items()}
    return Entry((recording.path,), recording.label, notes)
