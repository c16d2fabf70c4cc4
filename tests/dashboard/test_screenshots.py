"""Draws docs/images: a simulated person, sensed by the real daemon."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from csi_sense.simulation import simulate

pytestmark = pytest.mark.slow
IMAGES = Path(__file__).parents[2] / "docs/images"
SPEED = 10
VISIT = [("empty", 50), ("walking", 30), ("jumping", 20), ("standing", 40), ("walking", 10)]


def test_draw_the_screenshots(start_daemon, broker, serve, visit):
    daemon = start_daemon(broker, settings={"name": "simulated room"})
    for label in ("standing", "walking", "jumping", "empty"):
        daemon.act(label, speed=SPEED)
        *_, outcome = daemon.client.follow(daemon.client.calibrate([label], seconds=30, delay_s=2))
        assert outcome.phase == "done", outcome.message
    daemon.wait(lambda status: not status["decision"]["presence"], "the room to clear")
    daemon.act(None)
    link = serve(*daemon.options)
    desktop = visit(link)
    phone = visit(link, viewport={"width": 390, "height": 844}, is_mobile=True, device_scale_factor=2)
    expect(phone.locator("#name")).to_have_text("simulated room")
    daemon.play(simulate(VISIT), speed=SPEED)
    desktop.screenshot(path=IMAGES / "dashboard.png", full_page=True)
    phone.screenshot(path=IMAGES / "dashboard-phone.png")
