import pytest

from support.teaching import Pupil


@pytest.fixture
def pupil(tmp_path):
    return Pupil(tmp_path / "profile.zip")
