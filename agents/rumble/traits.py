"""The traits that make up a member of the population, and the levels that each can take."""

from typing import NamedTuple

from retro_env.jit.records import Record

MOVEMENTS = (
    *("still", "walls", "circles", "shuttle", "wander", "lurk", "orbit", "stop-and-go"),
    *("mirror", "ram", "surf", "strong-surf"),
)
STILL, WALLS, CIRCLES, SHUTTLE, WANDER, LURK, ORBIT, STOP_AND_GO = range(8)
MIRROR, RAM, SURF, STRONG_SURF = range(8, len(MOVEMENTS))

REVERSALS = ("never", "regular", "uneven", "random", "when-hit", "each-shot", "some-shots")
NEVER, REGULAR, UNEVEN, AT_RANDOM, WHEN_HIT, EACH_SHOT, SOME_SHOTS = range(len(REVERSALS))

# To smooth is to slide along the wall. A wary orbiter turns back if that leads it at the enemy.
WALL_HABITS = ("crash", "bounce", "smooth", "wary")
CRASH, BOUNCE, SMOOTH, WARY = range(len(WALL_HABITS))

# A virtual-gun array holds the first few of these.
GUNS = (
    *("head-on", "circular", "averaged", "linear", "segmented", "anti-surfer"),
    *("trailing", "random", "random-lead", "lateral-pattern", "pattern", "knn", "virtual"),
)
HEAD_ON, CIRCULAR, AVERAGED, LINEAR, SEGMENTED, ANTI_SURFER = range(6)
TRAILING, RANDOM, RANDOM_LEAD, LATERAL_PATTERN, PATTERN, KNN, VIRTUAL = range(6, len(GUNS))

POWER_RULES = ("fixed", "by-distance", "stepped", "random")
FIXED, BY_DISTANCE, STEPPED, RANDOM_POWER = range(len(POWER_RULES))

ANY_RANGE = 10_000


class Member(Record):
    """One bot of the population. `TRAITS` explains each field; a named level is its index."""

    movement: float
    distance: float
    pull: float
    speed: float
    speed_spread: float
    reversals: float
    leg: float
    pause: float
    wall_habit: float
    turn_rate: float
    tolerance: float
    gun: float
    lead: float
    window: float
    segments: float
    depth: float
    virtual_guns: float
    aim_error: float
    parallax: float
    power: float
    power_rule: float
    thrift: float
    hesitation: float
    range: float


Level = str | float | tuple[float, float]


class Trait(NamedTuple):
    """A level is a name, a number, or a span from which a number is drawn evenly.

    A trait with `users` matters only to members that have one of those movements or guns.
    """

    meaning: str
    levels: tuple[Level, ...]
    users: tuple[str, ...] = ()


_PACED = ("circles", "shuttle", "orbit")
_ORBITS = ("orbit", "stop-and-go")
_DRIVEN = (*_PACED, "walls", "wander", "lurk")
TRAITS = {
    "movement": Trait("how it drives", MOVEMENTS),
    "distance": Trait(
        "px that it tries to keep from the enemy",
        ((100, 220), (220, 350), (350, 480), (480, 650)),
        (*_ORBITS, "surf"),
    ),
    "pull": Trait("how firmly it keeps that distance", (0, (0.15, 0.5), (0.5, 1)), _ORBITS),
    "speed": Trait("its top speed", ((3, 5), (5, 8), 8), _DRIVEN),
    "speed_spread": Trait("the share of it that a leg may lack", (0, (0.3, 0.9)), _DRIVEN),
    "reversals": Trait("when it turns back", REVERSALS, _PACED),
    "leg": Trait(
        "mean ticks between timed reversals, or of a lurker's dash",
        ((5, 11), (11, 18), (18, 28), (28, 50), (50, 100)),
        (*_PACED, "lurk"),
    ),
    "pause": Trait("mean ticks of rest after a leg", (0, (3, 12), (12, 45)), _DRIVEN),
    "wall_habit": Trait("what it does at a wall", WALL_HABITS, (*_PACED, "stop-and-go")),
    "turn_rate": Trait("degrees a tick", ((1, 4), (4, 10)), ("circles",)),
    "tolerance": Trait(
        "the enemy hit rate at which it changes to a random orbit",
        ((0.06, 0.18), 1),
        (*_ORBITS, "mirror"),
    ),
    "gun": Trait("how it aims", GUNS),
    "lead": Trait(
        "the share of a full lead that it takes",
        ((0.3, 0.7), (0.7, 1), 1),
        ("averaged", "trailing", "random", "random-lead", "virtual"),
    ),
    "window": Trait(
        "ticks over which it averages velocity", (1, (3, 20), (20, 200)), ("averaged", "virtual")
    ),
    "segments": Trait(
        "attributes by which it splits its statistics",
        (0, 1, 2, 3, 4, 5),
        ("segmented", "anti-surfer", "virtual"),
    ),
    "depth": Trait(
        "ticks of the longest pattern that it looks for",
        ((6, 20), (20, 60)),
        ("lateral-pattern", "pattern"),
    ),
    "virtual_guns": Trait("guns that it chooses among", (2, 3, 4, 5, 6), ("virtual",)),
    "aim_error": Trait("the most degrees by which it misaims", (0, (0.5, 4), (4, 15))),
    "parallax": Trait("1 if it aims from where it stands, not where it will fire from", (0, 1)),
    "power": Trait("of its usual bullet", ((0.1, 1), 1, (1, 1.9), (1.9, 2.1), (2.1, 3), 3)),
    "power_rule": Trait("how it varies that power", POWER_RULES),
    "thrift": Trait("the energy below which it saves power", (0, (5, 20), (20, 60))),
    "hesitation": Trait("mean ticks that it waits with a cool gun", (0, (1, 8), (8, 50))),
    "range": Trait("px beyond which it holds its fire", ((150, 500), ANY_RANGE)),
}
assert tuple(TRAITS) == Member.dtype.names
