"""The page in a real browser, beside the real daemon."""

import json
import re
import signal
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from csi_sense.capture.writer import pcap_records
from csi_sense.config.file import config_text
from csi_sense.history.archive import Archive
from csi_sense.history.entries import DAY_S
from csi_sense.ipc.history import Episode, Kind
from csi_sense.pipeline import Pipeline, load_model
from csi_sense.simulation import simulate
from support.daemons import clip
from support.decisions import whole
from support.history import history, made_up_days, store, visit_once
from support.processes import cli, wait_for

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
GREY_COLUMNS = """canvas => {
    const row = canvas.getContext('2d').getImageData(0, 50, 400, 1).data;
    return row.filter((red, at) => at % 4 == 0 && red == 92 && row[at + 1] == 98).length;
}"""


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def edges(page, selector):
    """In seconds before now, on a timeline of ten minutes."""
    return page.evaluate(
        """selector => {
            const [box, all] = [selector, '#timeline'].map(each => document.querySelector(each));
            const {x, width} = box?.getBBox() ?? {x: 0, width: 0};
            return box ? [x, x + width].map(edge => 600 * (1 - edge / all.clientWidth)) : [0, 0];
        }""",
        selector,
    )


def cleared(daemon):
    """An empty room that the daemon knows to be so, and that goes on in real time."""
    frames = whole(simulate([("empty", 200)], rate_hz=40, bins=64))
    daemon.play([frames[:2000]], speed=100)
    daemon.keep_playing([frames[2000:]])
    daemon.wait(lambda status: status["decision"]["activity"] == "empty", "an empty room")


def test_the_settings_are_on_the_page_and_can_be_tuned(new_daemon, serve, visit):
    daemon, now = new_daemon(), time.time()
    false, walk = (
        Episode(now - ago, "test", Kind.MOTION, now - ago + 9, "movement", "", strength, 1)
        for ago, strength in [(300, 1.4), (100, 8)]
    )
    store(daemon.state_dir, [false, walk, Episode(false.start, "test", Kind.NOBODY, false.end, "marked")])
    page = visit(serve(*daemon.start().options))
    page.click("#tune")
    expect(page.locator("#settings-result")).to_contain_text("1 of 1 false triggers gone; 1 of 1 walks")
    for button, sensitivity in [("#apply-tuning", "0.22"), ("#undo-tuning", "0.5")]:
        page.click(button)
        expect(page.get_by_label("Sensitivity")).to_have_value(sensitivity)
    for label, value in [("Sensitivity", "0.75"), ("Motion off-delay", "8"), ("Occupancy hold", "120")]:
        expect(page.get_by_label(label)).to_be_enabled()
        page.get_by_label(label).fill(value)
        page.keyboard.press("Enter")
        expect(page.locator("#settings-result")).to_have_text(f"{label} is changed.")
    assert list(daemon.status()["sensing"].values())[1:] == [0.75, 8, 120]
    page.get_by_label("Sensitivity").fill("7")
    page.keyboard.press("Tab")
    expect(page.locator("#settings-result")).to_contain_text("not a number from 0 to 1")
    expect(page.get_by_label("Sensitivity")).to_have_value("0.75")
    daemon.act("walking", speed=2)
    expect(page.locator("#level")).to_contain_text(re.compile(r"\d× the threshold"))


@pytest.mark.parametrize("stopped", ["daemon", "packets", "dashboard"])
def test_whatever_stops_a_gap_grows_up_to_now(daemon, serve, visit, stopped):
    cleared(daemon)
    page = visit(serve(*daemon.options), **PHONE | {"viewport": {"width": 900, "height": 400}})
    expect(page.locator("#activity")).to_have_text("empty")
    expect(page.locator("#spans [data-label=empty]")).to_be_visible()
    page.locator("#calibration").scroll_into_view_if_needed()
    {"daemon": daemon.stop, "packets": lambda: daemon.act(None), "dashboard": serve.processes[0].kill}[
        stopped
    ]()
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)
    expect(page.locator("#activity")).to_have_text("unknown")
    wait_for(lambda: edges(page, "#spans [data-label=empty]")[1] > 4, "the empty block to leave now")
    gap = "#spans .signal" if stopped == "packets" else ".silence"
    wait_for(lambda: page.locator(gap).count() and edges(page, gap)[1] < 1.5, "a gap that touches now")
    assert edges(page, ".unrecorded")[0] > 590, "the time before the history is no clear room"
    if stopped == "dashboard":
        page.evaluate("const real = Date.now; Date.now = () => real() + 3600e3; 0")
        wait_for(lambda: edges(page, gap)[0] > 590, "the gap to last for an hour")


def test_a_frozen_dashboard_is_a_warning_within_3_s(daemon, serve, visit):
    daemon.act("empty", speed=1)
    page = visit(serve(*daemon.options))
    page.clock.install()
    page.reload()
    expect(page.locator("#motion")).to_have_text("no motion")
    page.wait_for_timeout(2000)
    expect(page.locator(".silence"), "a room that is listened to is no gap").to_have_count(0)
    with frozen(serve.processes[0]):
        # By the page's own clock, so that a busy machine does not count.
        time.sleep(0.3)
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
        page.clock.run_for(1700)
        shown = [page.inner_text(f"#{name}") for name in ("signal", "activity", "motion")]
        assert shown == ["signal unknown", "unknown", "motion unknown"]
        assert "does not answer" in page.inner_text("#problem")
    page.clock.resume()
    expect(page.locator("#motion")).to_have_text("no motion")


def test_a_frozen_daemon_is_a_gap_and_the_timeline_stays(start_daemon, serve, visit):
    daemon = start_daemon(udp=True)
    daemon.act("walking")
    page = visit(serve(*daemon.options))
    wait_for(lambda: edges(page, "#spans .motion")[0] > 2, "motion on the timeline")
    with frozen(daemon.process):
        thaw = time.monotonic() + 7
        expect(page.locator("#problem")).to_contain_text("daemon does not answer")
        time.sleep(max(thaw - time.monotonic(), 0))
    expect(page.locator("#events li", has_text="daemon stalled")).to_contain_text(
        re.compile(r"for (\d\d|[7-9]) s")
    )
    expect(page.locator("#motion")).to_have_text("motion")
    assert edges(page, "#spans .motion")[0] > 8


def test_each_link_gets_the_doctors_verdict_and_an_outage_is_a_gap(daemon, serve, visit):
    page = visit(serve(*daemon.options))
    verdict = page.locator("#links .verdict")
    expect(verdict).to_contain_text("no CSI packets have arrived")
    for rate_hz, said in [(4, "is too few to see a walk"), (11, "blur quick movement"), (100, "good")]:
        # Seven seconds at a rate are enough for it to show.
        daemon.play(simulate([("empty", 13 if rate_hz == 4 else 7)], rate_hz=rate_hz), speed=7)
        expect(verdict).to_contain_text(said)
        near = "|".join(map(str, range(int(0.9 * rate_hz), int(1.1 * rate_hz) + 2)))
        expect(page.locator("#links small")).to_contain_text(re.compile(rf" ({near}) packets/s"))
    expect(verdict).to_contain_text(re.compile(r"no CSI packets have arrived on .* for \d+ s"))
    daemon.stream_time += 35
    daemon.play(clip("empty", 5), speed=5)
    wait_for(
        lambda: 280 < page.locator("#waterfall").evaluate(GREY_COLUMNS) < 380, "15 s of gap in the last 20"
    )


def test_an_absent_sender_and_a_broken_model_are_named(start_daemon, serve, visit):
    daemon = start_daemon(settings={"sensing.sender": "02:00:00:00:09:09", "model": "/missing.tflite"})
    daemon.act("empty", speed=1)
    page = visit(serve(*daemon.options))
    for place in ("#problem", "#links"):
        expect(page.locator(place)).to_contain_text("usable from the pinned sender 02:00:00:00:09:09")
    expect(page.locator("#problems")).to_contain_text(daemon.status()["health"]["problems"][-1])
    expect(page.locator("#problems")).to_contain_text("missing.tflite")


def test_a_new_token_stops_old_links(daemon, serve, visit):
    link = serve(*daemon.options)
    address, page = link.partition("#")[0], visit(link)
    expect(page.locator("#name")).to_have_text("test")
    port = address.strip("/").rpartition(":")[2]
    renewed = cli("dashboard", "--new-token", "--port", port, *daemon.options).stdout.strip()
    expect(page.locator("#problem")).to_contain_text("This link was replaced")
    page.goto(f"{address}#")
    expect(page.locator("#problem")).to_contain_text("it holds the token")
    page.goto(renewed)
    expect(page.locator("#problem")).to_contain_text("No signal in test")


def test_the_headline_has_the_highest_score_at_the_closest_call(daemon, serve, visit):
    def lead(decision):
        return decision.confidence - max(
            s for label, s in decision.scores.items() if label != decision.activity
        )

    frames = whole(simulate([("jumping", 5), ("walking", 4)] * 2))
    frames = frames.shifted(daemon.stream_time - frames.time[0])
    closest = min((each for each in Pipeline(load_model()).feed(frames) if each.motion), key=lead)
    page = visit(serve(*daemon.options))
    expect(page.locator("#name")).to_have_text("test")
    frames = frames[frames.time < closest.time + 0.1]
    daemon.play([frames], speed=100)

    def shows_it():
        # One frame again and again keeps the link alive, and completes no further decision.
        daemon.process.stdin.write(pcap_records(frames[-1:]))
        decision = daemon.status()["decision"] or {"time": 0}
        shown = page.text_content("#scores")
        return (
            decision["time"] == closest.time
            and f"{decision['activity']}{int(100 * decision['confidence'] + 0.5)}%" in shown
        )

    wait_for(shows_it, lambda: f"{closest} on the page, not {daemon.status()['decision']}")
    headline, *cells = page.locator("#activity, #scores span, #scores output").all_inner_texts()
    scores = {label: int(score[:-1]) for label, score in zip(cells[::2], cells[1::2], strict=True)}
    assert scores[headline] == max(scores.values()), (headline, scores)


def tap_the_motion(page):
    """By its place, since each redraw replaces the element."""
    middle = """() => {
        const span = document.querySelector("#spans .motion");
        if (!span) return null;
        span.scrollIntoView({block: "center", behavior: "instant"});
        const box = span.getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2];
    }"""
    page.touchscreen.tap(*wait_for(lambda: page.evaluate(middle), "the motion to be drawn"))


def test_after_a_kill_an_episode_is_a_tap_away_and_can_be_marked_and_taught(start_daemon, serve, visit):
    daemon = start_daemon(settings={"sensing.sensitivity": 0.1})
    daemon.stream_time = time.time() - 60
    visit_once(daemon)
    wait_for(lambda: Archive(daemon.state_dir).episodes(0, 1e10, kinds=["motion"]), "the journal")
    daemon.process.kill()
    daemon.process.wait()
    page = visit(serve(*daemon.start().options), **PHONE)
    tap_the_motion(page)
    expect(page.locator("#episode-title")).to_contain_text("Motion at")
    expect(page.locator("#episode-why")).to_contain_text("× the threshold")
    expect(page.locator("#picture")).to_be_visible()
    (motion,) = history(daemon, "--kind", "motion")
    command = f"replay {motion['clips'][0]} --sensitivity 0.1"
    expect(page.locator("#replay")).to_have_text(f"csi-sense {command}")
    replayed = map(json.loads, cli(*command.split(), "--json").stdout.splitlines())
    assert next(each["time"] for each in replayed if each["motion"]) == motion["start"]
    page.tap("#nobody")
    expect(page.locator("#episode-why")).to_contain_text("You marked it as nobody")
    page.tap("#tune")
    expect(page.locator("#settings-result")).to_contain_text("No setting separates")
    page.tap("#unmark")
    expect(page.locator("#spans .nobody")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.fill("#correct-label", "pacing")
    page.tap("#correct")
    wait_for(lambda: "pacing" in daemon.status()["labels"], lambda: page.inner_text("#correction-result"))
    tap_the_motion(page)
    expect(page.locator("#replay")).to_have_text(f"csi-sense {command} --profile {daemon.profile}")


def test_rooms_at_a_glance_with_a_day_and_a_week_and_names_that_stay_text(new_daemon, serve, visit):
    names, now = ["hall", "<b>den"], int(time.time())
    rooms = {name: {"links": [f"pi/02:00:00:00:00:0{number}"]} for number, name in enumerate(names)}
    daemon = new_daemon(settings={"receivers": {"pi": {"listen": "127.0.0.1:5500"}}, "rooms": rooms})
    daemon.config.write_text(config_text(daemon.settings))
    cooking = Episode(now - 9000, names[1], Kind.ACTIVITY, now - 100, "movement", "<b>=1")
    store(daemon.state_dir, [*made_up_days(names[1], now - 3 * DAY_S, now - 9000), cooking])
    page = visit(serve(*daemon.options))
    expect(page.locator("#rooms strong")).to_have_text(names)
    expect(page.locator("#rooms .state")).to_have_text(["unknown"] * 2)
    gap = page.locator("#rooms path.signal").last
    expect(gap, "the 2.5 h since the daemon last ran").to_have_attribute(
        "d", re.compile(r"^M21[45]\.\d 0H240")
    )
    page.get_by_role("button", name="den").click()
    expect(page.locator("#name")).to_have_text(names[1])
    page.get_by_role("button", name="Day", exact=True).click()
    expect(page.locator("#legend")).to_contain_text("<b>=1")
    expect(page.locator("#axis span").first).to_have_text(re.compile(r"\d+\s[AP]M"))
    page.get_by_role("button", name="Week").click()
    wait_for(lambda: page.locator("#spans .presence").count() >= 3, "a row of visits for each day")
    page.locator("#events button").first.click()
    expect(page.locator("#episode-why")).to_contain_text("breathing")
    assert page.locator("b").count() == 0
