"""What saves work must change nothing else."""

from dataclasses import replace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from csi_sense.pipeline import Pipeline, sensor
from csi_sense.simulation import simulate
from support.decisions import runs, seconds_when


def blas_threads():
    """NumPy's own. Other tests may have loaded SciPy's."""
    return {pool["num_threads"] for pool in threadpool_info() if "/numpy" in pool["filepath"]}


@pytest.mark.parametrize("walk_at_s", [48, 48.25])
def test_a_resting_link_sees_a_walk_as_soon(sense, monkeypatch, walk_at_s):
    batches = list(simulate([("empty", walk_at_s), ("walking", 2)], bins=64))
    measured, spectrum_of = [], sensor.spectrum_of
    monkeypatch.setattr(sensor, "spectrum_of", lambda signal: measured.append(1) or spectrum_of(signal))
    resting, with_rest = sense(batches), len(measured)
    monkeypatch.setattr(sensor, "REST", replace(sensor.REST, quiet_below=0))
    awake = sense(batches)
    assert with_rest < len(measured) - with_rest
    assert runs(resting, "presence") == [None, False, True]
    assert seconds_when(resting, "motion", True) == seconds_when(awake, "motion", True)


def test_the_callers_blas_threads_are_left_as_they_were(model):
    batches, during = list(simulate([("empty", 6)], bins=64)), set()

    def alias(sender):
        during.update(blas_threads())
        return sender

    with threadpool_limits(2, "blas"):
        pipeline = Pipeline(model, alias=alias)
        for frames in batches:
            pipeline.feed(frames)
            assert blas_threads() == {2}
    assert during == {1}
