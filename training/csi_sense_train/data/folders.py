"""Reads a data set, whichever radio made it."""

from pathlib import Path

from csi_sense_train.data.intel import dat_files, intel_measurements
from csi_sense_train.data.measurements import Measurement, nexmon_measurements


def measurements_in(folder: Path) -> list[Measurement]:
    """The clips of a folder of Intel logs, or of `<label>/*.pcap`."""
    found = intel_measurements(folder) if dat_files(folder) else nexmon_measurements(folder)
    return [piece for measurement in found for piece in measurement.pieces()]
