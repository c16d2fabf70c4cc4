from pathlib import Path

import numpy as np
import pytest

from csi_sense_train.data.measurements import Measurement, Signal, measurements_of
from csi_sense_train.data.sets import entries_in
from csi_sense_train.inputs import Input
from csi_sense_train.inputs.images import doppler_bins, gadf


def echo(shift_hz, rate_hz, antennas):
    """A standing path and one of this Doppler shift, behind a random phase for each packet."""
    rng = np.random.default_rng(0)
    time = (np.arange(2100) + 0.2 * rng.random(2100)) / rate_hz
    still, moving = np.exp(2j * np.pi * rng.random((2, antennas, 30)))
    csi = still * np.array([3, 2, 1])[:antennas, None]
    csi = (
        csi
        + moving
        * np.array([0.6, 0.1, 0.3])[:antennas, None]
        * np.exp(2j * np.pi * shift_hz * time)[:, None, None]
    )
    csi = (csi + 0.02 * rng.normal(size=csi.shape)) * np.exp(2j * np.pi * rng.random((len(time), 1, 1)))
    return Measurement(Path("echo"), "echo", {}, [Signal(time, csi.astype(np.complex64), [])])


def spectrum(clip):
    given = Input.parse("dfs:128x64").suited_to([clip])
    return doppler_bins(128, given.rate_hz), given.examples(clip)[0][..., 0].mean(axis=1)


@pytest.mark.parametrize(("shift_hz", "rate_hz"), [(25, 1000), (-40, 1000), (12, 100), (-4, 20)])
def test_dfs_finds_a_known_shift_and_its_sign(shift_hz, rate_hz):
    bins, strength = spectrum(echo(shift_hz, rate_hz, 3))
    assert bins[strength.argmax()] == pytest.approx(shift_hz, abs=1)
    assert strength.max() > 3 * strength[np.abs(bins + shift_hz).argmin()]


def test_one_antenna_gives_the_speed_without_the_sign():
    bins, strength = spectrum(echo(-25, 1000, 1))
    assert abs(bins[strength.argmax()]) == pytest.approx(25, abs=1)
    assert np.allclose(strength[1:], strength[:0:-1], atol=0.01 * strength.max())


def test_gadf_is_the_sine_of_the_difference_of_angles():
    amplitude = 1 + np.cos(np.linspace(0, np.pi, 41))
    angle = np.arccos(amplitude - 1)
    assert np.allclose(gadf(amplitude + 0j, 41), np.sin(angle[:, None] - angle), atol=1e-5)


def test_gadf_repeats_at_the_beat_of_a_known_shift():
    image = Input.parse("gadf:256x256").suited_to([clip := echo(5, 1000, 1)]).examples(clip)[0][..., 0]
    # One antenna's amplitude peaks twice in a cycle, and the image spans 2.048 s.
    assert np.abs(np.fft.rfft(image - image.mean(axis=0), axis=0)).sum(axis=1)[1:].argmax() + 1 in (20, 21)


def test_frames_are_fifty_consecutive_ones_whatever_the_rate():
    clip = echo(5, 1000, 1)
    first = Input.parse("frames").suited_to([clip]).examples(clip)[0]
    amplitude = np.abs(clip.receivers[0].csi[:50, 0])
    assert np.allclose(first, amplitude / amplitude.mean() - 1, atol=1e-5)


def test_the_widar3_sample_is_one_gesture_on_six_receivers(research):
    (clip,) = measurements_of(entries_in(research / "widar3"))
    assert (clip.label, clip.factors) == ("1", {"person": "usera", "position": "1", "orientation": "1"})
    (doppler,) = Input.parse("dfs:128x2048").suited_to([clip]).examples(clip)
    (field,) = Input.parse("gadf:512x512").suited_to([clip]).examples(clip)
    assert (doppler.shape, field.shape) == ((128, 2048, 6), (512, 512, 6))
    assert np.allclose(field, -field.transpose(1, 0, 2), atol=1e-5)
    assert field.max() == pytest.approx(1, abs=0.01)
    # It is a push and a pull: on the three receivers that see it best, the shift changes sign halfway.
    bins, power = doppler_bins(128, 1000), np.square(doppler[..., :3])
    push, pull = (np.tensordot(bins, power[:, half].sum(axis=1), 1) for half in np.s_[:750, 750:])
    assert (push * pull < 0).all()
    assert (power[np.abs(bins) < 15].sum(axis=(0, 1)) > 0.5 * power.sum(axis=(0, 1))).all()


@pytest.mark.slow
def test_proto_csnet_carries_its_rooms_and_people(research):
    clips = list(measurements_of(entries_in(research / "proto-csnet/0510")[::3]))
    assert {clip.label for clip in clips} == {"jump", "running", "sitting", "squat", "walking", "wave"}
    assert {tuple(sorted(clip.factors.values())) for clip in clips} == {
        ("0510", f"p{n}") for n in range(1, 6)
    }
    assert clips[0].receivers[0].csi.shape[1:] == (3, 30)
    assert clips[0].receivers[0].rate_hz == pytest.approx(20, 0.01)
