"""Every value that was chosen by measurement. docs/accuracy.md says on what.

Amplitudes are shares of a packet's mean amplitude, and powers are their squares.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkTuning:
    memory_s: float = 5.0
    """Over which a link's rate and steadiness are averaged."""
    dead_after_s: float = 1.0
    enough_rate_hz: float = 50.0
    """A faster link is no better."""
    steady_share: float = 0.6
    """Of eighths of a second with a packet. Below it, being calibrated earns a link no preference."""
    incumbent_lead: float = 2.0


@dataclass(frozen=True)
class CoverageTuning:
    longest_interval_s: float = 0.16
    """Beacons, at 0.1024, pass. Further apart, a walker cannot be told from a drift."""
    least_watched_s: float = 0.9
    stale_after_s: float = 0.6
    fewest_packets: int = 10
    bridged_s: float = 4.25
    """The last decision stands for this long, so that a lost second or two do not blink a light."""
    credit_a_second: float = 4.0
    """Of that time, earned by each second of evidence. A link that is seldom seen through earns little."""
    warm_up_s: float = 2.0
    verdict_s: float = 10.0
    """Over which the cause of blindness is judged."""


@dataclass(frozen=True)
class DenoiseTuning:
    flicker_over_usual: float = 6.0
    least_flicker: float = 0.2
    flicker_memory_packets: int = 8
    mode_over_usual: float = 8.0
    """Of squared distances."""
    most_modes: int = 12
    most_faint_modes: int = 8
    packets_a_faint_mode: int = 4
    fewest_in_a_mode: int = 3
    jump_over_left: float = 12.0
    left_over_noise: float = 3.0
    stray_over_usual: float = 16.0
    """Of squared distances."""
    ripple_over_noise: float = 3.0
    most_ripples: int = 6
    packets_a_ripple: int = 6
    most_ripple_leak: float = 20.0
    """Smooth power over rough. A pattern with more is a body."""
    slow_ripple_lags: int = 12
    """In a window."""
    most_slow_ripple_leak: float = 2.0


@dataclass(frozen=True)
class MovementTuning:
    resolved_from_hz: float = 30.0
    """The packet rate from which one packet's body resembles the next one's."""
    body_band_hz: tuple[float, float] = (4.0, 25.0)
    body_power: float = 2.2e-5
    """In that band, at the threshold of motion."""
    line_width_hz: int = 3
    """Anything in the spectrum that is no wider is a machine."""
    leakage: float = 0.01
    """Of the strongest frequency into the others, since packets come unevenly."""
    noise_margin: float = 1.2
    correlated_band_hz: tuple[float, float] = (2.0, 12.0)
    correlated_excess: float = 2.45
    """Over the noise, for one smooth coefficient. Chance gives less the more there are."""
    violent_power: float = 7e-4
    violent_excess: float = 0.8
    """Of all change over its white part. Real noise as strong as that has reached half of it."""
    noise_memory_s: float = 60.0
    noise_over_usual: float = 3.0
    """White change beyond this is a body too fast for the packets."""
    aliased_below_hz: float = 70.0
    """The packet rate under which a brisk walk at 5 GHz can look white."""
    aliased_from_hz: float = 3.0
    aliased_power: float = 8e-4
    """In a packet, at the threshold of motion."""
    margin_rates_hz: tuple[float, float] = (30.0, 50.0)
    margins_over_rough: tuple[float, float] = (3.0, 20.0)
    """Smooth noise is usually under the first, and seldom over the second."""
    second_look: tuple[float, float] = (0.25, 4.0)
    """The movements that get one: those that a setting can make the threshold."""
    recent_s: float = 0.6
    recent_share: float = 0.3
    """Of the window's change. With less in its last moments, the movement is over."""


@dataclass(frozen=True)
class NoveltyTuning:
    """Novelty is the squared distance of packets from their nearest earlier ones, over a still room's."""

    memory_packets: int = 480
    kept_a_hop: int = 3
    fewest_latest: int = 9
    """So many that a few strays are not most of them."""
    repeat_under_noise: float = 0.02
    settled_windows: int = 60
    """Without movement, before a room counts as still. Sooner, the lead-in to a real movement is learnt."""
    learns_every_windows: int = 8
    fewest_for_usual: int = 3
    usual_of: int = 150
    """Of those windows."""
    needed_a_spread: float = 0.45
    """Times the root of the window's power over that distance."""
    most_needed: float = 4.0
    needed_when_slow: float = 1.8
    """Between slow packets only a body that shows in each of them can be seen at all."""
    slow_over_rough: float = 3.0
    """Slow packets cannot measure smooth noise, so this much is allowed for."""
    telling: float = 16.0
    telling_surprise: float = 3.0
    """The log of novelty over that, summed over windows in a row."""
    telling_gain: float = 2.5
    """Slow packets miss most of a body's power, so their movement then counts for more."""


@dataclass(frozen=True)
class MotionTuning:
    goes_on_from: float = 0.45
    """A share of the threshold, while a movement is unbroken."""
    unbroken_s: float = 3.0
    over_restless: float = 4.0
    """The threshold in a room that was restless while empty, over its median movement."""
    highest_threshold: float = 2.0


@dataclass(frozen=True)
class RestlessnessTuning:
    judged_every_windows: int = 120
    """So many that a faint walker, before being noticed, is never most of them."""
    memory_windows: int = 2400
    least_blip: float = 0.4
    blip_over: float = 3.0
    """A window with so much more movement than both its neighbours is the radio: a body takes longer."""
    blip_memory_s: float = 6 * 3600.0


@dataclass(frozen=True)
class RestTuning:
    """When a link need not be measured at every hop."""

    spare_every_s: float = 1.0
    """While another link carries the room's motion."""
    quiet_every_s: float = 0.5
    """In a clear room, which is often enough for a breath."""
    quiet_below: float = 0.25
    """A share of the threshold."""
    wakes_over: float = 1.3
    """Of the packets' change when it was last measured."""


@dataclass(frozen=True)
class FusionTuning:
    full_sight_hz: float = 50.0
    sight_power: float = 0.5
    """Below that packet rate a link counts for less, as the mean of fewer packets does."""
    alone_for_s: float = 1.5
    """How long movement that no other link shows must last, to start motion in a room with nobody in."""
    sure_alone: float = 4.0
    """Of the threshold. So strong a movement does not wait."""
    stale_after_s: float = 1.0
    """How far behind the room's other links a receiver may deliver."""
    incumbent_lead: float = 2.0


@dataclass(frozen=True)
class PresenceTuning:
    lifeless_s: float = 540.0
    """Without a sign of life, nothing else keeps a room occupied for longer."""
    brief_gap_s: float = 10.0
    shortest_walk_s: float = 5.0
    shortest_listen_s: float = 20.0
    longest_listen_s: float = 45.0
    listen_every_s: float = 2.0
    breath_band_hz: tuple[float, float] = (0.13, 0.55)
    jolt_over_usual: float = 3.0
    """Of the slow change's power."""
    breath_clarity: float = 4.5
    sure_breath_clarity: float = 6.5
    arriving_breath_clarity: float = 12.0
    """To believe in somebody who was not seen coming in."""
    breath_under_drift: float = 0.2
    """A sitter's slow lean can outweigh the breath, so a sure rhythm may be this much weaker."""
    over_empty_unrest: float = 2.0
    """Some empty rooms have a rhythm of their own, such as a sleeper next door."""
    over_empty_rhythm: float = 2.0
    stir_strength: float = 0.7
    stir_over_usual: float = 4.0
    same_shape: float = 0.007
    """RMS of the band's log amplitude."""
    scatter_allowed: float = 1.5
    most_scatter: float = 0.04
    """Allowing for more would let a sitter pass for the empty room."""
    glance: float = 2.0
    """How much further a single window may lie from a shape than a mean of many."""
    most_empty_shapes: int = 8
    empty_memory_s: float = 600.0
    longest_pose_s: float = 6 * 3600.0
    recognised_s: float = 3.0


@dataclass(frozen=True)
class NamingTuning:
    movement_weight: float = 3.0
    place_weight: float = 3.0
    fingerprint_weight: float = 1.5
    nearness: float = 0.5
    """Distances below this share of the usual one are luck, not a better match."""
    fits_within: float = 4.0
    unknown_beyond: float = 10.0
    """Both in a label's usual squared distances."""
    strangeness_power: float = 1.5
    occupied_lead: float = 3.0
    memory_s: float = 1.25
    settled_s: float = 1.25
    switch_odds: float = 2.0
    """How much likelier than the current answer another must be, once settled."""
    walking_lead: float = 1.5
    jumping_lead: float = -2.5
    """Log odds of these default classes beforehand: in a home, walking is common and jumping rare."""
    noise_over_rough: float = 2.0
    brisk_m_s: tuple[float, float] = (0.22, 0.34)
    brisk_lead: float = 3.0
    """Over that range of speeds, both gain so much: the whole body is on the move."""
    slow_m_s: tuple[float, float] = (0.18, 0.26)
    walk_shows_m_s: float = 0.5
    """Below that range both lose as much, if the packets are enough to have shown this speed."""
    bouncing_beat: tuple[float, float] = (3.5, 5.5)
    bouncing_m_s: tuple[float, float] = (0.15, 0.25)
    bouncing_lead: float = 5.0
    """For jumping, over those two ranges. A limb's exercise has a beat too, but is slower."""
    least_effort_s: float = 1.75
    """For either of them, unless the movement is brisk."""


@dataclass(frozen=True)
class TeachingTuning:
    """Likeness is the log of how much nearer a window lies to a taught label than to any default class."""

    likeness_nearness: float = 0.1
    claim_weight: float = 4.0
    """Log odds that a taught label takes over a default answer, for each unit of likeness."""
    over_catch_all: float = 1.0
    over_taught: float = 1.5
    """Its head start over `moving` or `standing`, and over a default class that has been taught too."""
    overlap_weight: float = 0.5
    least_overlap: float = 0.02
    """Over any other, it starts behind by the log of the share of its own takes that got that answer."""
    fingerprint_lead: float = 2.0
    wider_for_both: float = 3.0
    """Where shape and detail must both fit, each may be so much further off."""
    same_link: float = 0.04
    """RMS of the band's log amplitude, within which a link under another name is a taught one."""
    excused_from: float = 0.25
    """Less movement is no motion at any sensitivity, and needs no excuse."""
    excusing_likeness: float = -0.25
    excusing_lead: float = 3.0
    """In log odds over every person's label. With both, a window is something that is not a person."""
    goes_on_lead: float = 1.0
    unbroken_s: float = 3.0
    """A lower lead will do for so long after the last such window."""
    excused_for_s: float = 0.5
    """After it in any case, so that one odd window of the thing turns no light on."""
    ceiling_over_own: float = 1.25
    """Such a label excuses up to so many times the movement that it had."""


LINKS = LinkTuning()
COVERAGE = CoverageTuning()
DENOISE = DenoiseTuning()
MOVEMENT = MovementTuning()
NOVELTY = NoveltyTuning()
MOTION = MotionTuning()
RESTLESSNESS = RestlessnessTuning()
REST = RestTuning()
FUSION = FusionTuning()
PRESENCE = PresenceTuning()
NAMING = NamingTuning()
TEACHING = TeachingTuning()
