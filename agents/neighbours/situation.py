"""A wave's attributes as fractions from 0 to 1, for neighbour searches."""

from retro_env.jit.decorators import kernel
from retro_env.sight.waves import Wave
from retro_env.sim.rules import MAX_SPEED

LONGEST_FLIGHT, WIDEST_MEA = 80.0, 0.85  # in ticks and radians; a search cuts off the rest


@kernel
def situation(wave: Wave) -> tuple[float, float, float, float, float, float, float]:
    """SimpleBot's seven. The time since deceleration counts by how many flights it spans."""
    return (
        wave.flight_time * (1.0 / LONGEST_FLIGHT),
        wave.lateral_velocity * (1.0 / MAX_SPEED),
        (wave.acceleration + 2.0) * (1.0 / 3.0),
        wave.forward_mea * (1.0 / WIDEST_MEA),
        wave.reverse_mea * (1.0 / WIDEST_MEA),
        wave.since_deceleration / (wave.since_deceleration + 0.5 * wave.flight_time),
        0.5 + 0.5 * wave.guess_factor,
    )


SITUATION = (
    "flight_time",
    "lateral_velocity",
    "acceleration",
    "forward_mea",
    "reverse_mea",
    "since_deceleration",
    "guess_factor",
)
