"""How hard the learning guns fire."""

from retro_env.control.bot import NoMemory, Part
from retro_env.control.mind import Mind
from retro_env.jit.arithmetic import clamp, maximum, minimum, where
from retro_env.jit.decorators import kernel
from retro_env.jit.records import Record, new
from retro_env.sight.state import Sight
from retro_env.sim.rules import MAX_POWER, MIN_POWER


class PowerRule(Record):
    usual: float
    point_blank: float  # within this distance every shot is at full power
    sure_rate: float  # and so it is above this hit rate
    thrift: float  # the power that each unit of our energy affords


@kernel
def finishing_power(energy: float) -> float:
    """The least that kills."""
    return minimum(energy / 4.0, maximum((energy + 2.0) / 6.0, 1.0)) + 0.001


def choose_power(sight: Sight, mind: Mind, memory: NoMemory, rule: PowerRule) -> None:
    """A hit returns 3 for each unit fired, so firing pays in energy only above a third of hits."""
    energy, enemy_energy = sight.percept.me.energy, sight.percept.enemy.energy
    accurate = sight.enemy.hits + 1.0 > rule.sure_rate * (sight.enemy.shots + 4.0)
    careful = minimum(rule.usual, rule.thrift * energy)
    power = where(accurate, minimum(MAX_POWER, 0.25 * energy), careful)
    power = where(sight.distance < rule.point_blank, MAX_POWER, power)
    power = clamp(minimum(power, finishing_power(enemy_energy)), MIN_POWER, energy - MIN_POWER)
    mind.shot.power = where(power < MIN_POWER, 0.0, power)
    mind.hints.advised_power = mind.shot.power


POWER_RULE = Part(
    choose_power, new(PowerRule, usual=1.95, point_blank=150, sure_rate=0.28, thrift=0.04)
)
# A bot that is seldom hit wins by outlasting its enemy, so the champion spends less.
THRIFTY_RULE = Part(
    choose_power, new(PowerRule, usual=1.95, point_blank=150, sure_rate=0.26, thrift=0.02)
)
