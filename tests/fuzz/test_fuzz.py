import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.targets import SEEDS

EXTREMES = [b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", bytes(4), b"1e999", b"NaN", b"null", b"[", b"\\ud800"]
# Where, how many bytes go, and what comes in their place.
EDITS = st.tuples(
    st.integers(0, 4000), st.none() | st.integers(0, 40), st.binary(max_size=6) | st.sampled_from(EXTREMES)
)


@pytest.mark.parametrize("target", SEEDS, ids=lambda target: target.__name__)
@settings(max_examples=150)
@given(seed=st.integers(0, 11), edits=st.lists(EDITS, max_size=4))
def test_mutated_input_gives_a_result_or_a_message_in_bounded_memory(target, seed, edits):
    data = bytearray(SEEDS[target][seed % len(SEEDS[target])])
    for at, removed, inserted in edits:
        at %= len(data) + 1
        data[at : at + (len(inserted) if removed is None else removed)] = inserted
    tracemalloc.start()
    try:
        target(bytes(data))
        assert tracemalloc.get_traced_memory()[1] < 64 * 2**20
    finally:
        tracemalloc.stop()
