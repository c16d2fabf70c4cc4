from collections import Counter

import numpy as np
import pytest

from csi_sense.errors import CsiSenseError
from csi_sense_train.data.public import albany_row, breathing_clips, is_held_out, public_clips


def test_albanys_line_ending_damage_is_undone():
    samples = [3, 4] * 5 + [0, 13, 10] + [5, 12] * 58
    row = albany_row(",".join(map(str, [1234, *samples[:128]])))
    assert row[0] == 1234
    assert np.array_equal(row[1:], [5] * 5 + [10] + [13] * 58)


def test_a_missing_set_is_named(tmp_path):
    with pytest.raises(CsiSenseError, match="has no albany/"):
        public_clips(tmp_path)


@pytest.mark.slow
def test_the_public_sets_load_and_nobody_tested_for_breathing_trains(scored):
    clips = public_clips(scored.parent / "trainable")
    assert Counter(clip.room.split("-")[0] for clip in clips) == {"albany": 242, "esp": 280, "mowa": 8}
    assert all(len(clip.frames[0]) > 100 for clip in clips)
    trained = {clip.person for clip in clips if not is_held_out(clip)}
    breathing = {clip.person for clip in breathing_clips(scored.parent / "trainable")}
    assert (len(breathing), breathing & trained) == (11, set())
