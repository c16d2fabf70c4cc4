"""Draws docs/images: a simulated person, sensed by the real daemon."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
IMAGES = Path(__file__).parents[2] / "docs/images"
SPEED = 5


def test_draw_the_screenshots(start_daemon, broker, serve, visit):
    daemon = start_daemon(broker, settings={"name": "simulated room"})
    for label in ("empty", "standing", "walking", "jumping"):
        daemon.act(label, speed=SPEED)
        *_, outcome = daemon.client.follow(daemon.client.calibrate([label], seconds=30, delay_s=2))
        assert outcome.phase == "done", outcome.message
    daemon.act("empty", speed=50)
    link = serve(*daemon.options)
    desktop = visit(link)
    phone = visit(link, viewport={"width": 390, "height": 844}, is_mobile=True, device_scale_factor=2)
    for activity, seconds in [
        ("empty", 20),
        ("walking", 20),
        ("jumping", 15),
        ("standing", 25),
        ("walking", 9),
    ]:
        daemon.act(activity, speed=SPEED)
        desktop.wait_for_timeout(1000 * seconds / SPEED)
    daemon.act("walking", speed=1)
    expect(desktop.locator("#motion")).to_have_text("motion")
    desktop.screenshot(path=IMAGES / "dashboard.png", full_page=True)
    phone.screenshot(path=IMAGES / "dashboard-phone.png")
