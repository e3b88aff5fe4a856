"""The grandmaster as it ships."""

from pathlib import Path
from typing import Any

from retro_env.agents.grandmaster.bot import Settings, grandmaster
from retro_env.agents.grandmaster.danger.weights import read_weights
from retro_env.agents.grandmaster.paths import Driving
from retro_env.agents.grandmaster.power import Economy
from retro_env.agents.grandmaster.shield import Shielding
from retro_env.agents.grandmaster.shots import Shooting
from retro_env.agents.grandmaster.surfing import Surfing
from retro_env.agents.guns.files import read_json
from retro_env.agents.guns.learned.weights import parse_weights
from retro_env.control.bot import Bot, Part
from retro_env.control.names import choose
from retro_env.jit.records import new

DRIVING = new(
    Driving,
    stick=95.0,
    stick_per_speed=4.0,
    distance=480.0,
    approach_spread=0.3,
    stop_share=0.25,
    window=20.0,
    local_share=0.35,
)
SURFING = new(
    Surfing,
    driving=DRIVING,
    waves=4,
    patience=60.0,
    least_risk=0.02,
    crowding=1.1,
    corners=1.4,
    ramming=5.0,
)
SETTINGS = new(
    Settings,
    surfing=SURFING,
    shooting=new(Shooting, hit_weight=0.4, active_shadows=True),
    shielding=new(Shielding, allowance=45.0, allowance_a_round=2.5),
    economy=new(Economy, doubt=0.08, exposure=1.35, holds_fire=True),
    batches_on_news=4,
    batches_on_shots=3,
    batches=1,
    shadows=True,
    anticipate=True,
    danger=read_weights(),
    gun=read_json(Path(__file__).with_name("gun.json"), "gun file", parse_weights),
)
GRANDMASTER = Bot(pilot=Part(grandmaster, SETTINGS))


def variant(**changes: Any) -> Bot:
    """The grandmaster with other values for some of its settings, such as `shadows=False`."""
    settings = new(Settings, **{name: SETTINGS[name] for name in Settings.dtype.names or ()})  # type: ignore[index]
    surfing = settings.surfing
    groups: list[Any] = [settings, surfing, surfing.driving]
    groups += [settings.shooting, settings.economy, settings.shielding]
    owners = {name: group for group in groups for name in group.dtype.names}
    for name, value in changes.items():
        owners[choose("setting", name, owners)][name] = value
    return Bot(pilot=Part(grandmaster, settings))
