"""One stretch of training, from a run's last checkpoint to its end or to Ctrl-C."""

import time
from collections.abc import Callable

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from retro_env.agents.policies.policy import HERE, Origin, Policy
from retro_env.arena.settings import Settings
from retro_env.jit.records import Array
from retro_env.sb3 import make_vec_env
from retro_env.training.models.conversion import policy_of
from retro_env.training.models.exporting import write_policy
from retro_env.training.models.training_env import TrainingEnv
from retro_env.training.rl.curve import add_point, plot_curve
from retro_env.training.rl.hardware import Hardware
from retro_env.training.rl.league import SNAPSHOT_EVERY, League
from retro_env.training.rl.learners import anneal, make_model
from retro_env.training.rl.run import SAVE_SECONDS, Progress, Run
from retro_env.training.rl.scoreboard import Scoreboard

CURVE_POINTS = 100
MIN_EPISODES = 50  # behind each point of the curve
NO_END = 2**62  # SB3 wants a number of steps, but the callback is what ends a run
Report = Callable[[float, Progress], None]


class Trainer(BaseCallback):
    """`report` is told the fraction of the run that is done. Once `stop()` is true, it saves."""

    def __init__(
        self,
        run: Run,
        stop: Callable[[], bool],
        hardware: Hardware,
        report: Report | None = None,
        save_seconds: float = SAVE_SECONDS,
    ) -> None:
        super().__init__()
        self.run, self.progress = run, run.read_progress()
        self.config = self.progress.config = config = run.read_config()
        self._report, self._stop, self._save_seconds = report, stop, save_seconds
        self._results: list[Array] = []
        self._clocks: tuple[float, float] | None = None
        self.league: League | None = None
        self._ending, self._saved = False, self.progress.seconds
        self._next_point, self._next_snapshot = self.done, self.done + SNAPSHOT_EVERY
        # Env i takes seed + i, so neighbouring seeds would share nearly all their battles.
        seed = int(np.random.SeedSequence([config.seed, self.progress.steps]).generate_state(1)[0])
        settings, envs = config.settings_in(run.folder.absolute()), config.hyperparameters.envs
        if config.league:
            blank = make_model(config, make_vec_env(config.env, 2, **settings), seed)
            self.league = League(
                settings["opponent"],
                policy_of(blank, TrainingEnv(config.env_settings), config.sample),
            )
            settings = settings | {"opponent": self.league.opponents}
        self.env = make_vec_env(config.env, envs, num_threads=hardware.threads, **settings)
        self.model = make_model(config, self.env, seed, hardware)
        self.scoreboard = Scoreboard(len(self.env.opponent_names))
        self._restore()

    def _restore(self) -> None:
        run, progress, league = self.run, self.progress, self.league
        if run.checkpoint.exists() or self.config.start:
            run.restore(self.model)
        self.model.num_timesteps = progress.steps
        if progress.scoreboard:
            self.scoreboard.totals[:] = progress.scoreboard
        if league:
            for number, policy in run.read_snapshots(progress).items():
                league.add_snapshot(number, policy)
            self.env.set_opponent_weights(league.weights(self.scoreboard))

    @property
    def done(self) -> float:
        return self.config.fraction_done(self.progress.steps, self.progress.seconds)

    def train(self) -> None:
        if self.done < 1:
            for outdated in (self.run.scores, self.run.replay):
                outdated.unlink(missing_ok=True)
            self.model.set_logger(configure(str(self.run.logs), ["tensorboard"]))
            try:
                self.model.learn(NO_END, self, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
                self._add_point()
            finally:
                self.model.logger.close()
        self.model.num_timesteps = self.progress.steps
        self._save()
        plot_curve(self.progress.curve, self.run.curve, self._title())
        self.env.close()

    def _on_step(self) -> bool:
        dones = self.locals["dones"]
        if self.config.share_reward:  # SB3 stores this very array next
            self.locals["rewards"][:] = self.scoreboard.share_rewards(self.env.arena, dones)
        if dones.any():
            self._results.append(self.env.arena.results[dones])
            self.scoreboard.record(self._results[-1])
        return not self._ending

    def _on_rollout_start(self) -> None:
        """The model has just learned from all the steps so far."""
        progress, clocks = self.progress, (time.perf_counter(), time.process_time())
        before, kept = self.done, self.config.checkpoints or 0
        if self._clocks:
            progress.seconds += clocks[0] - self._clocks[0]
            progress.cpu_seconds += clocks[1] - self._clocks[1]
        # The first rollout is off the clock, since it may have to wait for the compiler.
        self._clocks = clocks if self.model.num_timesteps > progress.steps else None
        progress.steps = self.model.num_timesteps
        done = self.done
        self._ending = done >= 1 or self._stop()
        anneal(self.model, self.config, done)
        if int(min(done, 1) * kept) > int(before * kept):
            write_policy(self._policy(f"{HERE}/.."), self.run.checkpoints / f"{progress.steps}.npz")
        if self.league:
            self._update_league(self.league)
        if done >= self._next_point and sum(map(len, self._results)) >= MIN_EPISODES:
            self._add_point()
        if progress.seconds - self._saved >= self._save_seconds and not self._ending:
            self._save()
        if self._report:
            self._report(min(done, 1.0), progress)

    def _update_league(self, league: League) -> None:
        if self.done >= self._next_snapshot:
            number, policy = max(league.snapshots, default=0) + 1, self._policy(f"{HERE}/..")
            write_policy(policy, self.run.snapshot(number))
            league.add_snapshot(number, policy)
            self._next_snapshot = self.done + SNAPSHOT_EVERY
        self.progress.snapshots = list(league.snapshots)
        self.env.set_opponent_weights(league.weights(self.scoreboard))

    def _add_point(self) -> None:
        progress, logger = self.progress, self.model.logger
        if self._results:
            point = add_point(progress.curve, progress.steps, np.concatenate(self._results))
            for name, value in point.items():
                logger.record(f"rollout/{name}", value)
        names = self.config.env_settings.opponent_names
        names += [f"snapshot {seat}" for seat in range(len(self.scoreboard.shares) - len(names))]
        for name, share in zip(names, self.scoreboard.shares, strict=True):
            logger.record(f"score_share/{name}", share)
        logger.dump(progress.steps)
        self._results, self._next_point = [], self.done + 1 / CURVE_POINTS

    def _title(self) -> str:
        config, names = self.config, self.config.env_settings.opponent_names
        opponents = names[0] if len(names) == 1 else f"{len(names)} opponents"
        against = "a league" if config.league else opponents
        return f"Training episodes of {config.algo.upper()} in {config.env}, against {against}"

    def _policy(self, run_folder: str = HERE) -> Policy:
        """`run_folder` leads to the run from the file that the policy will be written to."""
        config = self.config
        settings = Settings.from_keywords(config.settings_in(run_folder))
        made = self.progress.model_dump(include={"steps", "seconds", "cpu_seconds", "curve"})
        origin = Origin(command=config.command, seed=config.seed, **made)
        try:
            return policy_of(self.model, TrainingEnv(settings), config.sample, origin)
        except ValueError as fault:
            raise ValueError(f"Training diverged ({fault}): lower the learning rate.") from None

    def _save(self) -> None:
        policy = self._policy()  # first, so that diverged weights never replace good ones
        self.progress.scoreboard = self.scoreboard.totals.tolist()
        self.run.save(self.model, self.progress)
        write_policy(policy, self.run.policy)
        self._saved = self.progress.seconds
