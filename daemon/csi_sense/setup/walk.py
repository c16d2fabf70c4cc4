"""The walk test: whether a walk in the room is seen, and by what margin."""

import math
import time
from collections.abc import Sequence

import numpy as np
import typer

from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.status import Status
from csi_sense.ipc.tap import Decided, Tap
from csi_sense.pipeline.coverage import ADD_TRAFFIC, GOOD_RATE_HZ
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.settings import Sensing
from csi_sense.radio.listening import countdown
from csi_sense.setup.questions import Questions
from csi_sense.terminal import say, show_seconds

WALK_S = 20.0
WALK_DELAY_S = 10.0
COMFORTABLE_MARGIN = 2.0
MOVE = (
    "move the receiver, or the sender, so that the line between them crosses where people walk, "
    "between table and shoulder height and clear of metal"
)


def margin(movements: Sequence[float], threshold: float) -> float:
    """The multiple of the threshold that a quarter of the walk reached: a walker also turns and pauses."""
    return float(np.quantile(movements, 0.75)) / threshold


def send_walker(room: str, seconds: float, delay_s: float) -> None:
    if math.isnan(seconds + delay_s):  # It passes every range.
        raise CsiSenseError("nan is not a number of seconds")
    say(
        f"Go to {room}. In {delay_s:g} s, walk all over it for {seconds:g} s. Anybody else should keep still."
    )
    for left_s in countdown(delay_s):
        show_seconds(delay_s - left_s, delay_s)
        time.sleep(min(left_s, HOP_S))
    show_seconds(0, 0)
    say("\aWalk now.")  # The bell is for whoever is across the room.


def walk_test(client: Client, seconds: float, delay_s: float) -> None:
    """Through the running daemon, so that it tests what will be published. Raises if the walk is missed."""
    room = client.status().name
    send_walker(room, seconds, delay_s)
    decisions = []
    with Tap(client.sockets, frames=False) as tap:
        for left_s in countdown(seconds):
            show_seconds(seconds - left_s, seconds)
            if isinstance(message := tap.get(left_s), Decided) and message.room == room:
                decisions.append(message.decision)
    show_seconds(0, 0)
    say("\aYou can stop.")
    typer.echo(verdict(decisions, seconds, client.status()))


def offer_walk_test(
    questions: Questions, flag: bool | None, client: Client, seconds: float, delay_s: float
) -> bool:
    """Again after each miss, for as long as the user wants. Returns False if the last walk was missed."""
    wanted = questions.confirm(f"Test {client.room} with a walk of {seconds:g} s?", flag, questions.asks)
    while wanted:
        try:
            walk_test(client, seconds, delay_s)
            break
        except CsiSenseError as error:
            say(f"  {error}")
        if not questions.confirm("Try again? `csi-sense room walk` does so later", None, False):
            return False
    return True


def verdict(decisions: Sequence[Decision], seconds: float, status: Status) -> str:
    levels = np.array([each.motion_level for each in decisions if each.motion_level is not None])
    if len(levels) * HOP_S < seconds / 2:
        raise CsiSenseError(f"{status.name} could not have seen the walk: {status.why_no_signal()}")
    movements = levels / np.maximum(1 - levels, 0.001)
    reached = margin(movements.tolist(), Sensing(sensitivity=status.sensing.sensitivity).threshold)
    share = sum(bool(each.motion) for each in decisions) / len(levels)
    advice = f"{ADD_TRAFFIC}, or {MOVE}" if status.health.packet_rate < GOOD_RATE_HZ else MOVE
    found = f"{reached:.1f} times the threshold, with motion on for {share:.0%} of the time"
    if reached <= 1 or not share:
        raise CsiSenseError(f"{status.name} missed the walk, which reached {found}: {advice}")
    if reached < COMFORTABLE_MARGIN:
        return f"{status.name} saw the walk, but only at {found}. For more margin, {advice}."
    return f"{status.name} saw the walk at {found}."
