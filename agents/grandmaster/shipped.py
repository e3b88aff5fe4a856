"""The grandmaster as it ships."""

from retro_env.agents.grandmaster.bot import Settings, grandmaster
from retro_env.agents.grandmaster.danger.weights import read_weights
from retro_env.agents.grandmaster.paths import Driving
from retro_env.agents.grandmaster.power import Economy
from retro_env.agents.grandmaster.shots import Shooting
from retro_env.agents.grandmaster.surfing import Surfing
from retro_env.agents.guns.learned import LEARNED
from retro_env.control.bot import Bot, Part
from retro_env.jit.records import new

DRIVING = new(
    Driving,
    stick=60.0,
    stick_per_speed=8.0,
    distance=550.0,
    approach_spread=0.5,
    stop_share=0.25,
    window=20.0,
    local_share=0.35,
)
SURFING = new(
    Surfing,
    driving=DRIVING,
    waves=3,
    patience=20.0,
    least_risk=0.02,
    crowding=2.0,
    walls=0.1,
    corners=0.3,
    ramming=5.0,
)
SETTINGS = new(
    Settings,
    surfing=SURFING,
    shooting=new(Shooting, hit_weight=0.6, near_miss=0.005, shielding=True),
    economy=new(Economy, by_score=True, doubt=0.1, caution=0.0, point_blank=120.0),
    batches_on_news=5,
    batches_on_shots=4,
    batches=1,
    shadows=True,
    anticipate=True,
    danger=read_weights(),
    gun=LEARNED.aim.parameters,
)
GRANDMASTER = Bot(pilot=Part(grandmaster, SETTINGS))
