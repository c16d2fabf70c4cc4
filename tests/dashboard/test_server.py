import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest

from csi_sense.dashboard.access import TOKEN_HEADER, load_token
from csi_sense.dashboard.feed import Timeline
from csi_sense.dashboard.waterfall import COLUMNS, ROWS_KEPT, Waterfall
from csi_sense.simulation import simulate


@pytest.fixture
def ask(serve, tmp_path):
    (tmp_path / "config.yaml").write_text(f"state_dir: {tmp_path}")
    port = urlsplit(serve("--config", tmp_path / "config.yaml")).port

    def ask(path, headers, body=None):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET" if body is None else "POST", path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode(), response.headers

    return ask


def test_who_gets_in(ask, tmp_path):
    token_file = tmp_path / "csi-sense/dashboard-token"
    ours, token = {TOKEN_HEADER: "none"}, {TOKEN_HEADER: token_file.read_text()}
    for headers, status in [
        (ours, 200),
        (ours | {"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({}, 403),
        (token | {"Origin": "http://other.test"}, 403),
        (ours | {"Origin": "null"}, 403),
        (ours | {"Host": "pi.test:8550"}, 401),
        (ours | {"X-Forwarded-For": "192.168.1.9"}, 401),
        (token | {"Host": "pi.test:8550", "Origin": "http://pi.test:8550"}, 200),
    ]:
        assert ask("/api/live", headers)[0] == status, headers
        assert ask("/api/undo", headers, "{}")[0] == (400 if status == 200 else status), headers
    assert "frame-ancestors 'none'" in ask("/", {})[2]["Content-Security-Policy"]
    assert token_file.stat().st_mode & 0o777 == 0o600
    assert load_token(token_file, renew=False) == token[TOKEN_HEADER] != load_token(token_file, renew=True)


def test_bad_requests_get_a_sentence(ask):
    for action, body, cause in [
        ("calibrate", "[1]", "JSON object"),
        ("calibrate", "{", "JSON object"),
        ("calibrate", json.dumps({"seconds": "soon"}), "seconds: 'soon'"),
        ("calibrate", json.dumps({"seconds": 9, "delay_s": 0, "labels": "empty"}), "choose a label"),
        ("calibrate", json.dumps({"seconds": 9, "delay_s": 0, "labels": ["empty"]}), "not running"),
        ("correct", json.dumps({"start": 1, "end": 9, "labels": ["empty"]}), "pick at least"),
    ]:
        status, text, _ = ask(f"/api/{action}", {TOKEN_HEADER: "none"}, body)
        assert (status, cause in text) == (400, True), text


def test_waterfall_is_calm_when_empty_and_gives_each_reader_what_it_lacks():
    spread = {}
    for activity in ("empty", "walking"):
        waterfall = Waterfall()
        for frames in simulate([(activity, 30)]):
            waterfall.add(frames, None)
        spread[activity] = np.frombuffer(waterfall.since(0), np.uint8).std()
    assert spread["walking"] > 1.5 * spread["empty"]
    seen = (waterfall.count, waterfall.count - 7, 0, 10**9)
    assert [len(waterfall.since(count)) // COLUMNS for count in seen] == [0, 7, ROWS_KEPT, ROWS_KEPT]


def test_timeline_joins_runs_keeps_gaps_and_survives_a_clock_step():
    timeline = Timeline()
    for time, activity in [(1000, "a"), (1000.25, "a"), (1000.5, "b"), (1010, "b")]:
        timeline.add(time, activity)
    assert [(span.start, span.end) for span in timeline.spans] == [
        (999.75, 1000.25),
        (1000.25, 1000.5),
        (1009.75, 1010),
    ]
    for time in (5000, 20):
        timeline.add(time, "a")
        assert [span.end for span in timeline.spans] == [time]
