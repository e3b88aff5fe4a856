import pytest

from retro_env.training.wavesim.folders import Battle, find_battles, hold_out


@pytest.mark.parametrize(
    "index",
    [
        b"bot,version,kind\na.One,1,surfer\ntwo,1,non-surfer\n",
        b'\xef\xbb\xbfKind , Bot\r\n\r\n Surfer , A.ONE\r\n"Non Surfer",two',
    ],
)
def test_an_index_gives_the_kinds_however_it_was_saved(tmp_path, index):
    for name in ("a.One.npz", "two.NPZ", "unlisted.npz", "._two.npz", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "Index.csv").write_bytes(index)
    found = [(battle.bot, battle.kind) for battle in find_battles(tmp_path)]
    assert found == [("a.One", "surfer"), ("two", "non-surfer"), ("unlisted", "")]


@pytest.mark.parametrize("index", [b"bot;kind\na;surfer", "bot,kind".encode("utf-16")])
def test_an_index_that_cannot_be_read_is_named(tmp_path, index):
    (tmp_path / "a.npz").touch()
    (tmp_path / "index.csv").write_bytes(index)
    with pytest.raises(ValueError, match=r"index\.csv"):
        find_battles(tmp_path)


def test_a_fifth_of_each_kind_is_held_out_whatever_the_order():
    battles = [Battle(f"bot{n}", "surfer" if n < 10 else "", None) for n in range(50)]
    training, validation = hold_out(battles)
    assert sorted(training + validation) == sorted(battles)
    assert [battle.kind for battle in validation] == [""] * 8 + ["surfer"] * 2
    assert hold_out(battles[::-1]) == (training, validation)
    assert list(map(len, hold_out(battles[:2]))) == [1, 1]
    with pytest.raises(ValueError, match="2 bots or more"):
        hold_out(battles[:1])
