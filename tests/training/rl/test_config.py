import pytest

from retro_env.training.rl.choices import continued, make_config


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"algo": "a3c"}, "Choose from: wave-ppo, ppo, sac, dqn"),
        (
            {"algo": "sac", "actions": "tactical"},
            "sac needs raw actions; for tactical actions use wave-ppo or ppo",
        ),
        ({"algo": "dqn", "env": "RetroAim-v0", "epochs": 2}, "dqn has no epochs"),
        ({"env": "RetroAim-v0", "actions": "raw"}, "belong to RetroDuel-v0"),
        ({"steps": 5, "minutes": 1}, "not both"),
        ({"minutes": float("nan")}, "finite"),
        ({"steps": 0}, "steps"),
        ({"seed": -1}, "seed"),
        ({"gamma": 2}, "gamma"),
        ({"layers": [1000, 1000]}, "too large"),
        ({"envs": 60_000, "n_steps": 60_000}, "envs times n_steps"),
        ({"hints": True, "actions": "raw"}, "Hints need"),
        ({"sample": True, "algo": "sac"}, "can be sampled"),
    ],
)
def test_a_bad_choice_is_named(choices, message):
    with pytest.raises(ValueError, match=message):
        make_config(**choices)


def test_only_the_length_changes_on_resuming():
    saved = make_config(algo="ppo", minutes=2, opponent=["walls"], gamma=0.9, league=True)
    assert continued(saved) == saved
    longer = continued(saved, steps=10, algo="PPO", attributes="Targeting", gamma=0.9)
    assert longer == saved.model_copy(update={"steps": 10, "minutes": None})
    with pytest.raises(ValueError, match=r"has gamma 0\.9"):
        continued(saved, gamma=0.5)
