"""Draws docs/images: a made-up week, and then a simulated person whom the real daemon senses."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.demo.stage import free_port
from csi_sense.history.entries import WEEK_S
from csi_sense.simulation import simulate
from support.history import made_up_days, store

pytestmark = pytest.mark.slow
IMAGES = Path(__file__).parents[2] / "docs/images"
ROOMS = {
    "kitchen": ([7, 8, 12, 18, 19, 20], [("empty", 40), ("walking", 8), ("standing", 6), ("walking", 20)]),
    "hall": ([8, 13, 17, 22], [("empty", 74)]),
    "bedroom": ([6, 22, 23], [("empty", 74)]),
    "study": ([9, 10, 11, 14, 15, 16], [("walking", 12), ("standing", 62)]),
}


def play(port, batches):
    for _ in sent_as_udp(paced(batches, 0.01), port):
        pass


def test_draw_the_screenshots(new_daemon, broker, serve, visit):
    scenes = {room: list(simulate(script)) for room, (_, script) in ROOMS.items()}
    ports = {room: free_port(socket.SOCK_DGRAM) for room in ROOMS}
    receivers = {f"{room}-pi": {"listen": f"127.0.0.1:{port}"} for room, port in ports.items()}
    rooms = {room: {"links": [f"{room}-pi"]} for room in ROOMS}
    daemon, now = new_daemon(broker, settings={"receivers": receivers, "rooms": rooms}), int(time.time())
    for room, (hours, _) in ROOMS.items():
        store(daemon.state_dir, made_up_days(room, now - WEEK_S, now, hours))
    link = serve(*daemon.start().options)
    desktop = visit(link, viewport={"width": 1240, "height": 1500}, color_scheme="dark", locale="en-GB")
    phone = visit(
        link, viewport={"width": 390, "height": 1010}, locale="en-GB", is_mobile=True, device_scale_factor=2
    )
    phone.get_by_role("button", name="Week").click()
    with ThreadPoolExecutor() as pool:
        for room, batches in scenes.items():
            pool.submit(play, ports[room], batches)
        expect(desktop.locator("#motion")).to_have_text("motion")
        desktop.wait_for_timeout(17_000)
        desktop.locator("#events button", has_text="Occupied").first.click()
        expect(desktop.locator("#picture")).to_be_visible()
        above_teaching = {
            "x": 0,
            "y": 0,
            "width": 1240,
            "height": desktop.locator("#calibration").bounding_box()["y"],
        }
        desktop.screenshot(path=IMAGES / "dashboard.png", full_page=True, clip=above_teaching)
        phone.screenshot(path=IMAGES / "dashboard-phone.png")
