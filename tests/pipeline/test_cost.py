"""What saves work must change nothing else."""

from dataclasses import replace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from csi_sense.pipeline import Pipeline, sensor
from csi_sense.pipeline.together import Together, file_links
from csi_sense.simulation import simulate
from support.decisions import runs, seconds_when


def blas_threads():
    """NumPy's own. Other tests may have loaded SciPy's."""
    return {pool["num_threads"] for pool in threadpool_info() if "/numpy" in pool["filepath"]}


@pytest.fixture
def measured(monkeypatch):
    """It grows by one for each window that is measured."""
    windows, spectrum_of = [], sensor.spectrum_of
    monkeypatch.setattr(sensor, "spectrum_of", lambda signal: windows.append(1) or spectrum_of(signal))
    return windows


@pytest.mark.parametrize("walk_at_s", [48, 48.25])
def test_a_resting_link_sees_a_walk_as_soon(sense, monkeypatch, measured, walk_at_s):
    batches = list(simulate([("empty", walk_at_s), ("walking", 2)], bins=64))
    resting, with_rest = sense(batches), len(measured)
    monkeypatch.setattr(sensor, "REST", replace(sensor.REST, quiet_below=0))
    awake = sense(batches)
    assert with_rest < len(measured) - with_rest
    assert runs(resting, "presence") == [None, False, True]
    assert seconds_when(resting, "motion", True) == seconds_when(awake, "motion", True)


@pytest.mark.parametrize("first_goes_on", [True, False])
def test_spare_links_rest_and_take_over_when_the_walker_leaves_one(
    model, monkeypatch, measured, first_goes_on
):
    walks_s = (20 if first_goes_on else 8, 20, 20)
    links = [
        list(simulate([("empty", 3), ("walking", walk_s), ("empty", 27 - walk_s)], seed, bins=64))
        for seed, walk_s in enumerate(walks_s)
    ]

    def in_motion():
        decisions = list(Together(links).through(Pipeline(model, links=file_links(len(links)))))
        assert runs(decisions, "motion") == [None, False, True, False]
        return seconds_when(decisions, "motion", True)

    resting, with_rest = in_motion(), len(measured)
    monkeypatch.setattr(sensor, "REST", replace(sensor.REST, spare_every_s=0))
    awake = in_motion()
    assert with_rest < 0.75 * (len(measured) - with_rest)
    assert (resting[0], resting[-1]) == (awake[0], pytest.approx(awake[-1], abs=0.5))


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
