import numpy as np
import pytest

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, joined
from csi_sense.pipeline import Pipeline, Sensing
from csi_sense.pipeline.bands import shape_of, shapes
from csi_sense.pipeline.links import followed, survey
from csi_sense.simulation import simulate


def sent(sender, activity, seconds=6, **options):
    batches = simulate([(activity, seconds)], **{"seed": sender, "bins": 64} | options)
    return next(joined(batches)).renamed(lambda _: sender)


def on_the_air(*streams):
    frames = next(joined(streams))
    return frames[np.argsort(frames.time, kind="stable")]


@pytest.mark.parametrize("bins", [64, 128, 256])
def test_every_band_is_read_from_the_signal(bins):
    rng = np.random.default_rng(0)
    for shape in shapes(bins):
        amplitude = shape.live * rng.uniform(300, 900, (3, bins)) + rng.uniform(0, 15, (3, bins))
        for found in shape_of(amplitude.astype(np.float32)):
            assert np.array_equal(shapes(bins)[found].live, shape.live)


@pytest.mark.parametrize(("level", "legacy"), [(0.28, True), (0.42, False)])
def test_a_fade_beside_the_carrier_makes_no_legacy_frame_of_a_wide_one(level, legacy):
    old, modern = shapes(128)[-2:]
    amplitude = 700 * np.where(old.live, 1, level * modern.live).astype(np.float32)
    assert shapes(128)[shape_of(amplitude[None])[0]] is (old if legacy else modern)


def test_the_widest_band_is_the_240_clean_bins():
    subcarriers = np.flatnonzero(shapes(256)[-1].live) - 128
    assert sorted(abs(subcarriers)) == sorted([*range(3, 123)] * 2)


def test_interleaved_senders_never_share_a_window(sense):
    decisions = sense([on_the_air(sent(1, "empty"), sent(2, "empty"), sent(3, "empty", rate_hz=30))])
    assert {decision.motion for decision in decisions} == {None, False}


def test_a_change_of_sender_is_not_motion(model):
    pipeline = Pipeline(model)
    decisions = pipeline.feed(on_the_air(sent(1, "empty"), sent(2, "empty", 12, start=1.8e9 + 6)))
    assert not any(decision.motion for decision in decisions)
    assert (pipeline.link.sender, decisions[-1].motion) == (2, False)


@pytest.mark.parametrize("at_s", [0.3, 0.8, 1.3, 3])
def test_a_change_to_a_wider_link_at_any_moment(model, at_s):
    pipeline = Pipeline(model)
    decisions = pipeline.feed(sent(1, "empty", at_s, rate_hz=20))
    decisions += pipeline.feed(sent(2, "empty", 4, bins=256, start=1.8e9 + at_s))
    assert {decision.motion for decision in decisions} == {None, False}
    assert pipeline.link.width_mhz == 80


@pytest.mark.parametrize(("pinned", "sender", "motion"), [(None, 1, True), (2, 2, False)])
def test_a_pinned_sender_beats_a_busier_one(model, pinned, sender, motion):
    pipeline = Pipeline(model, sensing=Sensing(sender=pinned))
    decisions = pipeline.feed(on_the_air(sent(1, "walking"), sent(2, "empty", rate_hz=20)))
    assert (pipeline.link.sender, decisions[-1].motion) == (sender, motion)


def test_a_burst_does_not_outvote_a_steady_sender():
    burst = sent(2, "empty", 0.4, rate_hz=2000, start=1.8e9 + 3)
    (kept,) = followed([on_the_air(sent(1, "empty", rate_hz=20), burst)])
    assert set(kept.sender.tolist()) == {1}


def test_dead_bins_do_not_reach_the_decisions(sense):
    frames = sent(1, "walking")
    csi = frames.csi()
    csi[:, [0, 1, 32, 63]] = np.random.default_rng(0).uniform(0, 8000, (len(csi), 4))
    assert sense([Frames.from_csi(frames.time, csi, 1)]) == sense([frames])


def test_a_real_capture_splits_by_sender(captures):
    links = survey(read_csi(captures / "pi-20mhz-seven-senders.pcap"))
    assert {link.width_mhz for link in links} == {20}
    assert len({link.sender for link in links}) == 7


def test_a_steady_slow_link_beats_a_wider_one_that_comes_in_bursts(model):
    bursts = sent(2, "empty", 20, rate_hz=200, bins=256)
    bursts = bursts[bursts.time % 2 < 0.5]
    beacons, pipeline = sent(1, "empty", 20, rate_hz=10, bins=256), Pipeline(model)
    pipeline.feed(on_the_air(beacons, bursts))
    assert pipeline.link.sender == 1


def test_a_dead_link_is_left_within_a_second_or_so(sense):
    decisions = sense([on_the_air(sent(1, "empty", 20), sent(5, "walking", 6, rate_hz=20, start=1.8e9 + 20))])
    assert next(decision.time for decision in decisions if decision.motion) < 1.8e9 + 21.6


def test_edge_bins_that_come_and_go_make_no_second_link():
    frames = sent(1, "empty")
    csi = frames.csi()
    csi[::2, [32 - 27, 32 + 27]] = 700
    assert len(survey([Frames.from_csi(frames.time, csi)])) == 1
