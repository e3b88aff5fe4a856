import pytest

from retro_env.training.files import atomic, check_file, require_new, write_json


def test_a_failed_write_keeps_the_old_file_and_leaves_no_litter(tmp_path):
    path = tmp_path / "a.json"
    write_json(path, [1])
    before = path.read_text()
    with pytest.raises(KeyboardInterrupt), atomic(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == before
    assert list(tmp_path.iterdir()) == [path]


def test_only_a_missing_path_or_an_empty_folder_is_new(tmp_path):
    require_new(tmp_path)
    require_new(tmp_path / "a").write_text("")
    for taken in (tmp_path, tmp_path / "a"):
        with pytest.raises(FileExistsError, match="already exists"):
            require_new(taken)


@pytest.mark.parametrize("name", ["file/a.gif", "file/deeper/a.gif", "x" * 300 + ".gif", "dir.gif"])
def test_a_path_that_cannot_be_written_is_refused_at_once(name, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "dir.gif").mkdir()
    with pytest.raises(OSError, match=r"Cannot write|is a folder"):
        check_file(tmp_path / name, force=True)
    assert check_file(tmp_path / "new/folder/a.GIF", suffix=".gif").name == "a.GIF"
    assert len(list(tmp_path.iterdir())) == 2
