import pytest

from retro_env.training.wavesim.folders import Battle, find_battles, hold_out, without_surfers


@pytest.mark.parametrize(
    "index",
    [
        b"bot,version,kind\na.One,1,surfer\ntwo,1,non-surfer\n",
        b'\xef\xbb\xbfKind , Bot\r\n\r\n Surfer , A.ONE\r\n"Non Surfer",two',
        b"bot;kind\r ; \ra.One.npz;surfer\rtwo;non_surfer\r",
        b'bot\tkind\na.One\t "surfer"\ntwo\tnon-surfer\ntwo\tNon-Surfer',
    ],
)
def test_an_index_gives_the_kinds_however_it_was_saved(tmp_path, index):
    for name in ("a.One.npz", "two.NPZ", "unlisted.npz", "._two.npz", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "Index.csv").write_bytes(index)
    found = [(battle.bot, battle.kind) for battle in find_battles(tmp_path)]
    assert found == [("a.One", "surfer"), ("two", "non-surfer"), ("unlisted", "")]


@pytest.mark.parametrize(
    ("name", "index", "fault"),
    [
        ("index.csv", "bot,kind".encode("utf-16"), "UTF-8"),
        ("index.csv", b"", "first row"),
        ("index.csv", b"bot,type\na,surfer", "one column kind"),
        ("index.csv", b"bot,kind,kind\na,surfer,", "one column kind"),
        ("index.csv", b"bot,version,kind\na,1,5,surfer", "this row differs"),
        ("index.csv", b"bot,kind\na;surfer", "this row differs"),
        ("index.csv", b"bot,kind\na,surfer\nA,rammer", "two kinds"),
        ("index.csv", b"bot,kind\na 1.0,surfer", "'a 1.0', which has no recording"),
        ("index.csv.txt", b"bot,kind\na,surfer", "save it as index.csv"),
        ("Index.xlsx", b"PK", "save it as index.csv"),
    ],
)
def test_an_index_that_is_not_understood_is_refused(tmp_path, name, index, fault):
    (tmp_path / "a.npz").touch()
    (tmp_path / name).write_bytes(index)
    with pytest.raises(ValueError, match=fault) as error:
        find_battles(tmp_path)
    assert name in str(error.value)


def test_an_index_may_list_more_bots_and_spell_accents_either_way(tmp_path):
    (tmp_path / "Zoe\u0308.npz").touch()
    (tmp_path / "index.csv").write_text("bot,kind\nZo\u00eb,surfer\ngone,surfer", "utf-8")
    assert [battle.kind for battle in find_battles(tmp_path)] == ["surfer"]


def test_surfers_are_left_out_and_a_near_miss_is_refused():
    battles = [Battle(kind, kind, None) for kind in ("surfer", "non-surfer", "")]
    assert without_surfers(battles) == battles[1:]
    with pytest.raises(ValueError, match="'wave-surfers'"):
        without_surfers([*battles, Battle("a", "wave-surfers", None)])


def test_a_fifth_of_each_kind_is_held_out_whatever_the_order():
    battles = [Battle(f"bot{n}", "surfer" if n < 10 else "", None) for n in range(50)]
    training, validation = hold_out(battles)
    assert sorted(training + validation) == sorted(battles)
    assert [battle.kind for battle in validation] == [""] * 8 + ["surfer"] * 2
    assert hold_out(battles[::-1]) == (training, validation)
    assert list(map(len, hold_out(battles[:2]))) == [1, 1]
    with pytest.raises(ValueError, match="2 bots or more"):
        hold_out(battles[:1])
