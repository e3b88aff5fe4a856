"""Robocode's status and events, written as the Percept that the simulator would give."""

from retro_env.jit.decorators import entry
from retro_env.jit.memory import viewer
from retro_env.jit.records import Array
from retro_env.jit.trig import absolute, sincos
from retro_env.sim.bullets import report
from retro_env.sim.percept import MAX_EVENTS, WAS_RAMMED, Percept, fill
from retro_env.training.robocode.wire import Status, WireEvent

percept_at, status_at, event_at = viewer(Percept), viewer(Status), viewer(WireEvent)
STATUS_BYTES, EVENT_BYTES = Status.dtype.itemsize, WireEvent.dtype.itemsize


@entry
def perceive(frame: Array, location: int) -> None:
    """Fill in what changes from tick to tick in the percept at `location`."""
    percept, now = percept_at(location), status_at(frame.ctypes.data)
    percept.tick, percept.gun_heat = int(now.tick), now.gun_heat
    percept.gun_heading, percept.radar_heading = now.gun_heading, now.radar_heading
    percept.scanned, percept.won, percept.lost = now.scanned > 0.0, now.won > 0.0, now.lost > 0.0
    fill(percept.me, now.x, now.y, now.heading, now.velocity, now.energy)
    if percept.scanned:
        percept.bearing = absolute(now.heading + now.bearing)
        dx, dy = sincos(percept.bearing)
        x, y = now.x + now.distance * dx, now.y + now.distance * dy
        fill(percept.enemy, x, y, now.enemy_heading, now.enemy_velocity, now.enemy_energy)
    # The engine hands events out by priority. By kind, they follow the phases of a tick.
    percept.event_count = 0
    for kind in range(WAS_RAMMED + 1):
        for offset in range(STATUS_BYTES, frame.nbytes - EVENT_BYTES + 1, EVENT_BYTES):
            sent = event_at(frame.ctypes.data + offset)
            if sent.kind == kind and percept.event_count < MAX_EVENTS:
                event = percept.events[percept.event_count]
                event.kind = kind
                event.enemy_energy = sent.enemy_energy
                event.bearing = sent.bearing
                report(event.bullet, sent.bullet)
                report(event.enemy_bullet, sent.enemy_bullet)
                percept.event_count += 1
