"""RetroRobocode-v0: RetroDuel-v0 on the real engine, against any Robocode robot."""

import numbers
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from retro_env.arena import true_state
from retro_env.arena.robot import AgentRobot
from retro_env.arena.scenarios import Options, checked_options
from retro_env.arena.scene import VIEWS, Scene, as_scanned
from retro_env.arena.settings import SETTING_NAMES, Settings, is_list, whole_number
from retro_env.control.names import choose
from retro_env.envs.base import METADATA, RENDER_MODES, ArenaInterface, Fixed
from retro_env.jit.records import Array
from retro_env.sim.rules import TANK_SIZE
from retro_env.training.robocode.battle import Battle
from retro_env.training.robocode.engine import MAX_SEED
from retro_env.training.robocode.install import find_install
from retro_env.training.robocode.robots import RobotIndex
from retro_env.training.robocode.scenes import bullet_states, tank_states
from retro_env.training.robocode.stepping import SteppedEngine
from retro_env.training.robocode.tally import Tally


class RetroRobocodeEnv(gym.Env):
    """A duel in real Robocode. `gym.make("RetroRobocode-v0", robot="sample.Walls")` makes one.

    Its spaces, rewards and `info` are those of `RetroDuel-v0` with the same settings. It starts a
    JVM at the first `reset`, and ends it at `close`, or when Python ends.

    Args:
        robot: A robot's class name, with or without its version, or a list of them to draw from
            for each battle.
        robots: A folder of jars or classes, or several, which add to the install's own robots.
        home: An upstream install, in place of Debian's package.
        render_mode: "rgb_array" for pictures, or "human" for a window.
        render_view: "full" draws the true state, and "robot" only what our robot is told.
        settings: Those of `retro_env.Settings`, less `opponent`. A field's sides are whole numbers.
    """

    metadata: dict[str, Any] = METADATA
    settings: Settings
    # These follow from the settings alone.
    attribute_names = ArenaInterface.attribute_names
    stored_settings = ArenaInterface.stored_settings
    state_names: Any = ArenaInterface.state_names
    state_space = ArenaInterface.state_space

    def __init__(
        self,
        robot: str | Sequence[str] = "sample.Walls",
        robots: str | Path | Sequence[str | Path] = (),
        home: str | Path | None = None,
        render_mode: str | None = None,
        render_view: str = "full",
        **settings: Any,
    ) -> None:
        checked = _checked_settings(settings)
        self._arguments = {name: getattr(checked, name) for name in SETTING_NAMES}
        self._arguments |= dict(
            settings=checked, opponent=robot, robot=robot, robots=robots, home=home
        )
        self.render_mode = render_mode and choose("render_mode", render_mode, RENDER_MODES)
        self.render_view = choose("render_view", render_view, VIEWS)
        self.metadata = ArenaInterface._metadata(self)  # type: ignore[arg-type]
        self.observation_space, self.action_space = self.settings.spaces()
        self._install = find_install(home)
        folders = [robots] if isinstance(robots, str | Path) else robots
        self._index = RobotIndex([*folders, *self._install.robot_folders])
        names: list[Any] = list(robot) if is_list(robot) else [robot]
        if not names:
            raise ValueError("robot must name at least one robot, such as 'sample.Walls'.")
        self._robots = [self._index.find(name).packed() for name in names]
        self._listed = len(self._robots)  # others may be added by name, but are never drawn
        self._chosen: int | None = None
        self._opponent, self._warned = 0, set[str]()
        self._lock = threading.RLock()
        self._engine: SteppedEngine | None = None
        self._screen: Any = None
        self._over = True

    @property
    def opponent_names(self) -> list[str]:
        """Every robot that the env has been given. `info["opponent"]` is an index into this."""
        return list(map(str, self._robots))

    def set_opponent(self, opponent: str | int) -> None:
        """Meet this robot, or this one of `opponent_names`, from the next episode on.

        It holds until another is set, or a reset has a seed.
        """
        if isinstance(opponent, numbers.Integral):
            self._chosen = whole_number("An opponent's index", opponent, 0, len(self._robots) - 1)
            return
        robot = self._index.find(opponent).packed()  # type: ignore[arg-type]
        if robot not in self._robots:
            self._robots.append(robot)
        self._chosen = self._robots.index(robot)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start the battle's next round. A seed starts a new battle, with nothing learned.

        Args:
            seed: Fixes all that follows, as far as the robot plays the same twice.
            options: `start` (two poses `(x, y, heading)`) or `opponent` (as for `set_opponent`).
        """
        start, _, opponent = _checked_options(options, self.settings)
        if seed is not None:
            seed = whole_number("seed", seed, 0, 2**64 - 1)
        with self._lock:
            if opponent is not None:
                self.set_opponent(opponent)
            elif seed is not None:
                self._chosen = None
            super().reset(seed=seed)
            with self._closing_on_error():
                self._start_episode(start, new_battle=seed is not None)
                while self._over:  # the engine ended the robot before our first step
                    self._start_episode(start, new_battle=False)
            return self._observe(), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play `frame_skip` ticks. An invalid action raises ValueError, and moves nothing."""
        with self._lock:
            if self._over:
                raise ResetNeeded("There is no episode under way: call reset() before step().")
            self._agent.take_action(action)
            with self._closing_on_error():
                self._play_to_next_step()
            weights = self.settings.reward_weights
            reward, info = self._tally.report(weights, self.settings.mode.per_shot)
            if not self._over:
                return self._observe(), reward, False, False, info
            info |= self._tally.results(self._whole_battles) | {"opponent": self._opponent}
            reward += weights.get("outcome", 0) * info["outcome"]
            return self._observe(), reward, self._decided, not self._decided, info

    @property
    def _whole_battles(self) -> bool:
        return self.settings.episode == "battle"

    @property
    def _running(self) -> SteppedEngine:
        if self._engine is None:
            raise ResetNeeded("Call reset() first.")
        return self._engine

    @property
    def _decided(self) -> bool:
        return bool(self._agent.percept.won or self._agent.percept.lost)

    @property
    def _last_round(self) -> bool:
        return bool(self._agent.percept.round + 1 == self.settings.rounds)

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        """After an error or Ctrl-C in mid-exchange, the next reset starts a new JVM."""
        try:
            yield
        except BaseException:
            self._end_engine()
            raise

    def _start_episode(self, start: Array, new_battle: bool) -> None:
        new_battle |= self._engine is None or self._whole_battles or self._last_round
        if self._engine is None:
            self._engine = SteppedEngine(self._install)
        if new_battle or self._chosen not in (None, self._opponent):
            self._start_battle(start)
        else:
            self._engine.next_round(start)
        self._tally, self._over = Tally(), False
        self._begin_round()
        self._play_to_next_step()

    def _start_battle(self, start: Array) -> None:
        random, (least, greatest) = self.np_random, self.settings.field_ranges.T.astype(int)
        drawn, seed = int(random.integers(self._listed)), int(random.integers(MAX_SEED))
        width, height = random.integers(least, greatest, endpoint=True).tolist()
        self._opponent = drawn if self._chosen is None else self._chosen
        self._agent = AgentRobot(self.settings, seed)
        battle = Battle(self.settings.rounds, (width, height), seed)
        self._running.start_battle(self._robots[self._opponent], self._agent.percept, battle, start)

    def _begin_round(self) -> None:
        self._tally.start_round(self._running.tanks)
        self._agent.sense()

    def _play_to_next_step(self) -> None:
        engine, agent = self._running, self._agent
        while not (agent.step_begins() or self._over):
            engine.tick(agent.command())
            agent.sense()
            self._tally.add_tick(agent.percept, engine.tanks, engine.bullets)
            if self._decided or agent.percept.tick == self.settings.max_ticks:
                self._warn_of_faults()
                self._over = self._last_round or not self._whole_battles
                if not self._over:
                    engine.next_round(None)
                    self._begin_round()

    def _warn_of_faults(self) -> None:
        name, faults = str(self._robots[self._opponent]), self._running.battle.faults[1]
        if faults and name not in self._warned:
            self._warned.add(name)
            fault = next(iter(faults.values()))
            warnings.warn(f"{name} has crashed, which flatters our score: {fault}", stacklevel=4)

    def _observe(self) -> Array:
        if self.render_mode == "human":
            self.render()
        return self._agent.observe()

    def state(self) -> Array:
        """The true state of the field, both tanks and all bullets, as `state_names` names it."""
        with self._lock:
            scene = self._scene("full")
        values = {name: getattr(scene, name) for name in true_state.BATTLE}
        for side, prefix in enumerate(("own_", "enemy_")):
            values |= {prefix + name: getattr(scene.tanks[side], name) for name in true_state.TANK}
            for slot, bullet in enumerate(each for each in scene.bullets if each.owner == side):
                fields = bullet._asdict().items()
                values |= {f"{prefix}bullet_{slot}_{name}": value for name, value in fields}
        return np.array([values.get(name, 0) for name in self.state_names], np.float32)

    def _scene(self, view: str) -> Scene:
        engine = self._running
        tanks: Any = tank_states(engine.tanks)
        sight, bullets = self._agent.sight, bullet_states(engine.bullets)
        names = "agent", self.opponent_names[self._opponent]
        if view == "robot":
            tanks, names = (tanks[0], as_scanned(sight)), ("agent", "enemy")
            bullets = [bullet for bullet in bullets if bullet.owner == 0]
        clock = int(sight.percept.round), int(sight.percept.tick)
        return Scene(*engine.battle.size, tanks, bullets, names, *clock, (sight, None))

    def render(self) -> Any:
        """A (height, width, 3) picture, or None with a window."""
        if self.render_mode is None:
            return None
        from retro_env.render.screen import Screen

        with self._lock:
            size, fps = self.settings.field_ranges[:, 1].tolist(), self.metadata["render_fps"]
            self._screen = screen = self._screen or Screen(size, fps)
            scene = self._scene(choose("render_view", self.render_view, VIEWS))
            return screen.show(scene) if self.render_mode == "human" else screen.picture(scene)

    def close(self) -> None:
        """End the JVM, and close any window."""
        self._end_engine()
        if self._screen is not None:
            self._screen.close()
            self._screen = None

    def _end_engine(self) -> None:
        engine, self._engine, self._over = self._engine, None, True
        if engine is not None:
            engine.close()

    def __getstate__(self) -> dict[str, Any]:
        if self._engine is not None:
            raise TypeError("A running Robocode cannot be copied: copy the env before reset().")
        return {**vars(self), "_lock": None, "_screen": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())


for _name in (*SETTING_NAMES, "settings", "robot", "robots", "home"):
    setattr(RetroRobocodeEnv, _name, Fixed(_name))


def _checked_settings(keywords: dict[str, Any]) -> Settings:
    if "opponent" in keywords:
        raise ValueError(
            "RetroRobocode-v0 fights Robocode's robots: name one with robot=, not opponent=. "
            "Our own bots are opponents of RetroDuel-v0."
        )
    settings = Settings.from_keywords(keywords)
    if (settings.field_ranges % 1).any():
        raise ValueError(
            "In Robocode, width and height are whole numbers; got "
            f"{settings.width!r} and {settings.height!r}."
        )
    return settings


def _checked_options(options: Any, settings: Settings) -> Options:
    checked = checked_options(options, settings)
    if checked.energy is not None:
        raise ValueError("Robocode has no setting for a tank's energy: use RetroDuel-v0 for that.")
    if checked.start is not None and abs(checked.start[0] - checked.start[1])[:2].max() < TANK_SIZE:
        raise ValueError(
            f"Robocode places no tank on another: start must keep them {TANK_SIZE:g} px apart in x "
            f"or in y; got {options['start']!r}."
        )
    return checked
