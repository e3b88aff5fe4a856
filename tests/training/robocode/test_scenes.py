import pytest
from PIL import Image

from retro_env import Duel
from retro_env.training.robocode.contest import Contest
from retro_env.training.robocode.scenes import scenes_of
from retro_env.training.robocode.scripted import fighter, idler
from retro_env.training.robocode.verify import play_scripts


def test_the_scenes_of_a_real_round_show_the_true_tanks_and_bullets(engine):
    _, drivers, battle = play_scripts(engine, fighter, idler, (800, 600), 1)
    scenes = list(scenes_of(battle.history[0], battle.size, ("a", "b"), 0))
    duel = Duel(start=[tank[:3] for tank in scenes[0].tanks])
    for scene, *commands in zip(scenes[1:], *(d.commands[:-1] for d in drivers), strict=True):
        duel.step(*commands)
        assert sorted(scene.bullets) == [pytest.approx(each) for each in sorted(duel.bullets)]
        assert [t[:-1] for t in scene.tanks] == [pytest.approx(t[:-1]) for t in duel.tanks]
    assert [scene.verdict for scene in scenes[-2:]] == [None, "a wins"]
    assert any(scene.bullets for scene in scenes)


def test_a_contest_saves_a_replay_and_replaces_none(install, tmp_path):
    settings = {"rounds": 1, "battles": 1, "width": 400, "height": 400}
    settings["replay"] = file = tmp_path / "new folder/round.GIF"
    (row,) = Contest("orbiter+linear", "sample.SittingDuck", **settings).play()
    with Image.open(file) as gif:
        assert gif.n_frames == pytest.approx(row.ticks / 3, abs=3)
    with pytest.raises(FileExistsError):
        Contest("orbiter+linear", "sample.SittingDuck", **settings)
