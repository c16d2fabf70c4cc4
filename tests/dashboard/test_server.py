import base64
import json
import socket
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest

from csi_sense.config.values import Endpoint
from csi_sense.dashboard.listening import listen
from csi_sense.dashboard.secret import TOKEN_HEADER
from csi_sense.dashboard.waterfall import picture_of
from csi_sense.demo.stage import free_port
from csi_sense.errors import CsiSenseError
from support.daemons import clip
from support.processes import cli, refusal


@pytest.fixture
def options(tmp_path):
    (tmp_path / "config.yaml").write_text(f"state_dir: {tmp_path}")
    return ["--config", tmp_path / "config.yaml"]


def ask(link, path, headers=None, body=None):
    connection = HTTPConnection("127.0.0.1", urlsplit(link).port, timeout=60)
    headers = {TOKEN_HEADER: urlsplit(link).fragment} if headers is None else headers
    connection.request("GET" if body is None else "POST", path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode(), response.headers


def test_who_gets_in(serve, options, tmp_path):
    link = serve(*options)
    token = {TOKEN_HEADER: urlsplit(link).fragment}
    for headers, status in [
        (token, 200),
        (token | {"Host": "pi.test:8550", "Origin": "http://pi.test:8550"}, 200),
        ({TOKEN_HEADER: "none"}, 401),
        ({TOKEN_HEADER: ""}, 401),
        ({}, 403),
        (token | {"Origin": "http://other.test"}, 403),
        (token | {"Origin": "null"}, 403),
    ]:
        for path in ("live", "past", "strips", "evidence"):
            assert ask(link, f"/api/{path}?start=1&end=2", headers)[0] == status, headers
        assert ask(link, "/api/mark", headers, "{}")[0] == (400 if status == 200 else status), headers
    assert "frame-ancestors 'none'" in ask(link, "/", {})[2]["Content-Security-Policy"]
    assert (tmp_path / "dashboard-token").stat().st_mode & 0o007 == 0

    for path, body, cause in [
        ("mark", "[1]", "JSON object"),
        ("mark", "{", "JSON object"),
        ("mark", json.dumps({"verdict": "maybe"}), "nobody or missed"),
        ("mark", json.dumps({"start": "soon"}), "start: 'soon'"),
        ("adjust", json.dumps({"sensitivity": 1}), "not running"),
        ("past?start=0&end=1e9", None, "8 days at most"),
        ("past?start=0&end=1&room=attic", None, "no room 'attic'"),
    ]:
        status, text, _ = ask(link, f"/api/{path}", body=body)
        assert (status, cause in text) == (400, True), text


def test_beside_a_running_one_the_command_prints_its_link(serve, options):
    port = free_port(socket.SOCK_STREAM)
    link = serve(*options, "--port", port)
    assert cli("dashboard", *options, "--port", port).stdout.strip() == link
    assert "another dashboard" in refusal("dashboard", *options, "--port", port, "--serve")
    elsewhere = ["--state-dir", options[1].parent / "other"]
    assert "cannot listen" in refusal("dashboard", *options, *elsewhere, "--port", port)


def test_another_program_on_the_port_is_not_told_the_token():
    token, heard = "a-secret-of-some-length", []

    def answer_once():
        line, _ = other.accept()
        with line:
            heard.append(line.recv(4096))
            line.sendall(b"HTTP/1.0 200 OK\r\n\r\ncsi-sense")

    with socket.create_server(("127.0.0.1", 0)) as other:
        threading.Thread(target=answer_once, daemon=True).start()
        address = Endpoint(*other.getsockname())
        with pytest.raises(CsiSenseError, match="cannot listen"):
            listen(address, address, token)
    assert token.encode() not in heard[0]


def test_the_picture_is_calm_when_empty():
    empty, walking = (
        np.frombuffer(base64.b64decode(picture_of(clip(activity, 10)).rows), np.uint8).std()
        for activity in ("empty", "walking")
    )
    assert walking > 1.5 * empty
