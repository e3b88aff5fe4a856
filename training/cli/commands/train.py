"""`retro train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from retro_env.training.cli import options


def _setting(text: str, default: str, metavar: str | None = None) -> Any:
    panel = "Environment (see docs/environment.md)"
    return Option(help=text, show_default=default, metavar=metavar, rich_help_panel=panel)


def _tuning(text: str, default: str, metavar: str | None = None) -> Any:
    panel = "Hyperparameters (for the defaults with --hints or RetroAim-v0, see docs/training.md)"
    return Option(help=text, show_default=default, metavar=metavar, rich_help_panel=panel)


def train(
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder.", show_default="runs/run-N")
    ] = None,
    steps: Annotated[
        int | None, Option(help="The run's length in env steps.", show_default="use --minutes")
    ] = None,
    minutes: Annotated[
        float | None, Option(help="The run's length in minutes.", show_default="1")
    ] = None,
    seed: Annotated[
        list[int] | None,
        Option(help="Repeat it to train one run for each seed, in DIR/seed-N.", show_default="0"),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Continue the run, to a new total length if one is given.")
    ] = False,
    start: Annotated[
        str | None,
        Option(
            metavar="DIR",
            help="Begin with this run's weights, and with its settings where no flag is given.",
            show_default="random weights",
        ),
    ] = None,
    algo: Annotated[
        str | None,
        Option(help="wave-ppo, ppo, sac or dqn.", show_default="wave-ppo where it fits, else ppo"),
    ] = None,
    league: Annotated[
        bool | None,
        Option(help="Train against many bots and the policy's past selves.", show_default="off"),
    ] = None,
    hints: Annotated[
        bool | None,
        Option(help="Learn corrections to the champion bot's hints.", show_default="off"),
    ] = None,
    share_reward: Annotated[
        bool | None,
        Option(
            help="Weigh points by their effect on score share.",
            show_default="with wave-ppo or --hints",
        ),
    ] = None,
    sample: Annotated[
        bool | None,
        Option(
            "--sample/--greedy",
            help="Whether the trained policy draws its actions or takes the likeliest.",
            show_default="wave-ppo draws, and so does PPO with tactical or dodging actions",
        ),
    ] = None,
    battles: Annotated[
        int, Option(help="Battles in the final evaluation. 0 skips it and the replay.")
    ] = 20,
    save_every: Annotated[float, Option(help="Seconds between checkpoints.")] = 15.0,
    threads: Annotated[
        int | None, Option(help="Threads for each run.", show_default="the cores, shared evenly")
    ] = None,
    device: Annotated[str, Option(help="Where torch trains, such as cpu or cuda.")] = "cpu",
    checkpoints: Annotated[
        int | None,
        Option(
            help="Keep this many evenly spaced policies, for `retro protocol`.", show_default="0"
        ),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    env: Annotated[
        str | None, _setting("RetroDuel-v0, RetroAim-v0 or RetroDodge-v0.", "RetroDuel-v0")
    ] = None,
    opponent: Annotated[
        list[str] | None,
        _setting("A player, or 'self'. Repeat it to draw from several.", "orbiter+linear"),
    ] = None,
    attributes: Annotated[
        str | None,
        _setting(
            "What it observes: a set, or names with commas.", "targeting; wave-ppo has its own"
        ),
    ] = None,
    actions: Annotated[str | None, _setting("tactical or raw.", "tactical")] = None,
    radar: Annotated[str | None, _setting("lock or manual.", "lock")] = None,
    reward: Annotated[
        str | None,
        _setting(
            "score, sparse, hits, hits-taken, or weights like hits=1,wall_hits=-0.1.", "score"
        ),
    ] = None,
    episode: Annotated[str | None, _setting("round or battle.", "round")] = None,
    rounds: Annotated[int | None, _setting("Rounds in a battle.", "35; 12 in a league")] = None,
    frame_skip: Annotated[
        int | None, _setting("Ticks in a step.", "1; wave-ppo 2, raw 3; SAC 8")
    ] = None,
    max_ticks: Annotated[int | None, _setting("A round's time limit.", "10000")] = None,
    width: Annotated[
        str | None, _setting("The field's width, or a range like 600,1200.", "800", "NUMBER")
    ] = None,
    height: Annotated[
        str | None, _setting("The field's height, or a range.", "600", "NUMBER")
    ] = None,
    movement: Annotated[str | None, _setting("What drives in RetroAim-v0.", "orbiter")] = None,
    power: Annotated[float | None, _setting("The bullets' power in RetroAim-v0.", "2")] = None,
    layers: Annotated[str | None, _tuning("The hidden layers' sizes.", "64,64", "N,N")] = None,
    envs: Annotated[
        int | None, _tuning("Duels stepped together.", "wave-ppo 256, PPO 512, others 64")
    ] = None,
    n_steps: Annotated[
        int | None,
        _tuning(
            "Steps in PPO's rollout, or in the others' returns.", "wave-ppo 32, PPO 64, others 8"
        ),
    ] = None,
    batch_size: Annotated[
        int | None, _tuning("Samples in a gradient step.", "wave-ppo 2048, PPO 4096, others 256")
    ] = None,
    learning_rate: Annotated[
        float | None, _tuning("It falls linearly from this.", "PPO 0.003, SAC 0.002, DQN 0.001")
    ] = None,
    gamma: Annotated[float | None, _tuning("The discount.", "PPO 0.997, others 0.99")] = None,
    epochs: Annotated[
        int | None, _tuning("PPO's passes over a rollout.", "wave-ppo 1, PPO 2")
    ] = None,
    gae_lambda: Annotated[
        float | None, _tuning("PPO's lambda for advantages.", "wave-ppo 0.93, PPO 0.95")
    ] = None,
    clip_range: Annotated[float | None, _tuning("PPO's clipping range.", "0.2")] = None,
    ent_coef: Annotated[
        float | None, _tuning("PPO's entropy bonus.", "wave-ppo 0.01, PPO 0.003")
    ] = None,
    buffer_size: Annotated[
        int | None, _tuning("Steps in the replay buffer.", "SAC 100000, DQN 500000")
    ] = None,
    learning_starts: Annotated[
        int | None, _tuning("Steps before SAC or DQN begins to learn.", "10000")
    ] = None,
    gradient_steps: Annotated[
        int | None, _tuning("SAC's or DQN's updates for each step of all envs.", "1")
    ] = None,
) -> None:
    """Train a policy, then evaluate it and save a replay.

    Examples:
      retro train --minutes 1 --out runs/first
      retro train --actions raw --opponent rumble --minutes 5
      retro train --resume --out runs/first --minutes 5
      retro train --start runs/first --opponent simplebot --steps 10000000
    """
    flags = {name: value for name, value in locals().items() if value != []}
    from retro_env.training.cli.training_display import training_display
    from retro_env.training.rl.train import train

    with training_display() as display:
        train(**flags, listener=display)
