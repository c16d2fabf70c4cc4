import pytest

from pi.standin import Pi


@pytest.fixture
def stock_pi(tmp_path, monkeypatch):
    pi = Pi(tmp_path / "pi")
    # Nothing but the stand-ins, so that no real tool can run.
    monkeypatch.setenv("PATH", str(pi.bin))
    monkeypatch.setenv("CSI_SENSE_ROOT", str(pi.root))
    pi.boot()
    return pi


@pytest.fixture
def pi(stock_pi):
    """A Pi on Nexmon firmware, fresh from boot."""
    stock_pi.add_firmware("/usr/lib/firmware/nexmon/brcmfmac43455-sdio.bin", Pi.NEXMON_BUILD, priority=99)
    stock_pi.boot()
    return stock_pi
