from playwright.sync_api import expect

from csi_sense.dashboard.access import TOKEN_HEADER
from support.processes import wait_for

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
MARKUP = "<b>pacing & co"


def calibrate(page, daemon, activity, label):
    daemon.act(activity)
    expect(page.locator("#motion")).to_have_text("no motion" if activity == "empty" else "motion")
    page.get_by_role("checkbox", name="empty").set_checked(label == "empty")
    page.fill("#own-labels", "" if label == "empty" else label)
    page.click("#start")
    expect(page.locator("#job-step")).to_contain_text(f"Step 1 of 1: {label}")
    expect(page.locator("#calibration-result")).not_to_be_empty()
    assert label in daemon.status()["profile"]["seconds"]


def test_watch_calibrate_correct_and_undo(daemon, serve, visit):
    def takes():
        return len(daemon.status()["profile"]["seconds"][MARKUP])

    page, questions = visit(serve(*daemon.options)), []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    expect(page.locator("#problem")).to_contain_text("No usable packets")
    page.fill("#seconds", "20")
    page.fill("#delay", "0")
    calibrate(page, daemon, "empty", "empty")
    calibrate(page, daemon, "walking", MARKUP)
    assert "walking" in questions.pop()
    expect(page.locator("#activity")).to_have_text(MARKUP)
    expect(page.locator("#confusion th[scope=row]", has_text=MARKUP)).to_be_visible()
    assert page.locator("b").count() == 0
    shades = "canvas => new Set(canvas.getContext('2d').getImageData(0, 0, 400, 96).data).size"
    assert page.locator("#waterfall").evaluate(shades) > 50

    box = page.locator("#timeline").bounding_box()
    page.mouse.move(box["x"] + 0.85 * box["width"], box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.99 * box["width"], box["y"] + 20)
    page.mouse.up()
    page.fill("#correct-label", "unknown")
    page.click("#correct")
    expect(page.locator("#correction-result")).to_contain_text("cannot be a label")
    page.fill("#correct-label", MARKUP)
    page.click("#correct")
    wait_for(lambda: takes() == 2, "the correction")
    expect(page.locator("#correction-result")).not_to_be_empty()
    page.click("#undo")
    wait_for(lambda: takes() == 1, "the undo")

    daemon.stop()
    expect(page.locator("#problem")).to_contain_text("not running")
    expect(page.locator("#activity")).to_have_text("unknown")
    expect(page.locator("#waterfall")).to_have_class("stale")


def test_on_a_phone_it_fits_and_a_tap_picks_a_block(daemon, serve, visit):
    daemon.act("walking")
    page = visit(serve(*daemon.options), **PHONE)
    page.locator("#spans div").first.wait_for(timeout=90_000)
    page.fill("#delay", "600")
    page.tap("#start")
    page.tap("#cancel")
    expect(page.locator("#calibration-result")).to_contain_text("ancelled")
    page.tap("#timeline", position={"x": page.locator("#timeline").bounding_box()["width"] - 2, "y": 20})
    expect(page.locator("#picked")).to_contain_text("s picked")
    long_ago = {"start": 1, "end": 9, "labels": ["empty"]}
    answer = page.request.post(f"{page.url}api/correct", headers={TOKEN_HEADER: "none"}, data=long_ago)
    assert "no longer held" in answer.text()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_from_elsewhere_the_page_needs_the_token_in_its_link(daemon, serve, visit, tmp_path):
    link, elsewhere = serve(*daemon.options), {"extra_http_headers": {"X-Forwarded-For": "192.168.1.9"}}
    expect(visit(link, **elsewhere).locator("#problem")).to_contain_text("token")
    token = (tmp_path / "csi-sense/dashboard-token").read_text()
    expect(visit(f"{link}#{token}", **elsewhere).locator("#name")).to_have_text("test")
