import pytest

from csi_sense.capture.channels import CHANNELS, Channel
from csi_sense.errors import CsiSenseError
from csi_sense.radio import parameters

TWO_SENDERS = {"frame_control": 0x88, "senders": [0x001122334455, 0xAABBAABBAABB]}


@pytest.mark.parametrize(
    ("channel", "options", "block"),
    [
        ("36/80", {}, "KuABEQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="),
        ("6/20", {"frame_control": 0x80}, "BhABEQGAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="),
        ("40/40", {"delay_us": 50}, "JtkBEQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAyAA=="),
        ("157/80", TWO_SENDERS, "m+IBEQGIAgAAESIzRFWqu6q7qrsAAAAAAAAAAAAAAAAAAA=="),
    ],
)
def test_block_equals_that_of_makecsiparams(channel, options, block):
    assert parameters.encode(Channel.parse(channel), **options) == block


@pytest.mark.parametrize(
    ("text", "chanspec"),
    [("36/20", 0xD024), ("6/40u", 0x1904), ("6/40L", 0x1808), (" 36 / 80 MHz", 0xE02A), ("157", 0xE29B)],
)
def test_chanspec(text, chanspec):
    assert Channel.parse(text).chanspec == chanspec


@pytest.mark.parametrize("text", ["42/80", "38/40", "165/80", "6/40", "", "36/160", "auto"])
def test_channels_that_do_not_exist_are_refused(text):
    with pytest.raises(CsiSenseError, match="no Wi-Fi channel"):
        Channel.parse(text)


def test_every_channel_survives_its_name_and_its_chanspec():
    for channel in CHANNELS:
        assert Channel.parse(str(channel)) == channel == Channel.from_chanspec(channel.chanspec)
