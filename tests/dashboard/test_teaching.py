"""The page's teaching parts, in a real browser at the size of a phone."""

import pytest
from playwright.sync_api import expect

from csi_sense.dashboard.secret import TOKEN_HEADER
from support.daemons import clip
from support.teaching import Pupil

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
MARKUP = "<b>pacing & co"


@pytest.fixture
def open_page(serve, visit):
    """The page agrees to every question but a query of a name, and lists them in `asked`."""

    def opened(daemon):
        page = visit(serve(*daemon.options), **PHONE)
        page.asked = []

        def answer(dialog):
            page.asked.append(dialog.message)
            dialog.dismiss() if "a new one?" in dialog.message else dialog.accept()

        page.on("dialog", answer)
        return page

    return opened


def taught(new_daemon, **activities):
    daemon = new_daemon()
    daemon.state_dir.mkdir()
    Pupil(daemon.profile).teach({label: clip(activity, 12) for label, activity in activities.items()})
    return daemon.start()


def seconds(daemon):
    return daemon.status()["profile"]["seconds"]


def test_a_label_is_added_corrected_with_a_double_tap_undone_and_redone(new_daemon, open_page):
    daemon = taught(new_daemon, empty="empty")
    page, before = open_page(daemon), seconds(daemon)
    daemon.act("walking")
    expect(page.locator("#motion")).to_have_text("motion")
    expect(page.locator("#choices label").last).to_have_text("empty")
    assert page.locator("#choices :checked").count() == 0
    page.fill("#seconds", "12")
    page.fill("#delay", "0")
    page.fill("#own-labels", MARKUP)
    page.tap("#start")
    expect(page.locator("#calibration-result")).to_contain_text(f"Added 12 s in 1 take to {MARKUP}")
    assert seconds(daemon)["empty"] == before["empty"]
    expect(page.locator("#confusion th[scope=row]", has_text=MARKUP)).to_be_visible()
    assert page.locator("#calibration b, #labels b").count() == 0

    page.tap("#pick-recent")
    page.fill("#correct-label", "unknown")
    page.tap("#correct")
    expect(page.locator("#correction-result")).to_contain_text("cannot be a label")
    page.fill("#correct-label", "walkng")
    with page.expect_event("dialog"):
        page.tap("#correct")
    assert page.asked.pop() == 'There is a label "walking" already. Make "walkng" a new one?'
    page.fill("#correct-label", MARKUP)
    page.dblclick("#correct")
    expect(page.locator("#correction-result")).to_contain_text("Saved and in use")
    expect(page.locator(".taught")).to_have_count(1)
    assert (len(seconds(daemon)[MARKUP]), page.locator("[role=status].bad").count()) == (2, 0)

    expect(page.locator("#undo")).to_have_text(f"Undo the correction to {MARKUP}")
    page.tap("#undo")
    expect(page.locator(".taught")).to_have_count(0)
    page.tap("#redo")
    expect(page.locator("#calibration-result")).to_contain_text(f"Redid the correction to {MARKUP}")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_labels_are_listed_renamed_merged_and_removed(new_daemon, open_page):
    daemon = taught(new_daemon, pacing="walking", walking="walking", hello="waving", reading="sitting")
    page = open_page(daemon)

    def opened(label):
        row = page.locator(f"#label-list [data-label='{label}']")
        row.locator("summary").tap()
        return row

    hello = opened("hello")
    expect(hello.locator("summary")).to_contain_text("12 s in 1 take, last ")
    expect(hello.locator("li")).to_contain_text("live; channel")
    looks = "name => getComputedStyle(name).color"
    assert (
        len(
            {
                page.locator(f".{kind}-label .label-name").first.evaluate(looks)
                for kind in ("taught", "default")
            }
        )
        == 2
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    hello.get_by_placeholder("new name").fill("waving")
    hello.get_by_role("button", name="Rename").tap()
    expect(page.locator("#labels-result")).to_contain_text("hello is now called waving")
    pacing = opened("pacing")
    pacing.get_by_role("combobox").select_option("walking")
    pacing.get_by_role("button", name="Merge").tap()
    expect(page.locator("#labels-result")).to_contain_text("Merged pacing into walking")
    expect(pacing).to_have_count(0)
    opened("reading").get_by_role("button", name="Remove", exact=True).tap()
    expect(page.locator("#labels-result")).to_contain_text("Removed reading")
    assert page.asked[-1] == 'Remove "reading", with its 12 s in 1 take?'
    opened("jumping").get_by_role("button", name="Remove").tap()
    expect(page.locator("#bring-back")).to_be_visible()
    assert daemon.status()["labels"] == ["empty", "standing", "walking", "moving", "waving"]


def test_a_failed_or_held_change_still_shows_after_a_reload(new_daemon, open_page):
    daemon = taught(new_daemon, hello="waving", walking="walking")
    page = open_page(daemon)
    *_, failed = daemon.client.follow(daemon.client.correct("empty", [("", clip("walking", 12))]))
    page.reload()
    expect(page.locator("#calibration-result.bad")).to_have_text(f"Failed: {failed.message}")
    assert "too much movement" in failed.message
    assert "The profile is as it was" in failed.message

    list(daemon.client.follow(daemon.client.correct("goodbye", [("", clip("waving", 20))])))
    page.reload()
    expect(page.locator("#calibration-result")).to_contain_text("hello falls from")
    page.tap("#insist")
    expect(page.locator("#calibration-result")).to_contain_text("Went ahead with the correction to goodbye")
    assert "goodbye" in seconds(daemon)

    link, _, token = page.url.partition("#")
    link = link.partition("?")[0]
    for action, fields, cause in [
        ("calibrate", {"seconds": "soon"}, "seconds: 'soon'"),
        ("calibrate", {"seconds": 9, "delay_s": 0, "labels": "empty"}, "choose a label"),
        ("rename", {"labels": ["hello", "Hello"]}, "a different name"),
    ]:
        answer = page.request.post(f"{link}api/{action}", headers={TOKEN_HEADER: token}, data=fields)
        assert (answer.status, cause in answer.text()) == (400, True), answer.text()
