import dataclasses
import io
import zipfile

import numpy as np
import pytest

from retro_env.training.wavesim.recording import read_recording, write_recording


def arrays(**changes):
    """Two rounds in version 1, written with no help from the package."""
    tanks = np.tile(np.float32([[100, 100, 0, 0, 100], [300, 200, 1, 8, 100]]), (5, 1, 1))
    content = {
        "version": 1,
        "field": [800, 600],
        "round": np.int16([0, 0, 0, 1, 1]),
        "tick": [0, 1, 2, 0, 1],
        "tanks": tanks,
        "shot": np.zeros((5, 2, 2)),
        "hit": np.zeros((5, 2), bool),
    }
    return {name: value for name, value in (content | changes).items() if value is not None}


def with_tank(column, value):
    tanks = arrays()["tanks"]
    tanks[3, 1, column] = value
    return {"tanks": tanks}


def test_a_file_survives_reading_and_writing(tmp_path):
    np.savez(tmp_path / "a.npz", **arrays(tanks=np.asfortranarray(arrays()["tanks"], ">f8")))
    write_recording(tmp_path / "b.NPZ", read_recording(tmp_path / "a.npz"))
    for name, value in dataclasses.asdict(read_recording(tmp_path / "b.NPZ")).items():
        np.testing.assert_array_equal(value, arrays()[name])


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"version": 2}, "version is 2"),
        ({"shot": None}, "no array named shot"),
        ({"field": [800, 50]}, "height must be"),
        ({"field": [np.nan, 600]}, "width must be"),
        ({"hit": np.zeros((4, 2), bool)}, "hit has shape"),
        ({"tick": [0, 1, 3, 0, 1]}, "tick does not count.*row 2"),
        ({"tick": [1, 2, 3, 0, 1]}, "tick does not count.*row 0"),
        ({"tick": [0, 1, 2.5, 0, 1]}, "tick is no int32"),
        ({"round": [1, 1, 1, 0, 0]}, "round does not count"),
        ({"tanks": np.array([{}])}, "should hold numbers"),
        ({"shot": np.full((5, 2, 2), 4.0)}, "power is not"),
        (with_tank(0, 790), "x is not from 18 to 782, in row 3"),
        (with_tank(2, np.nan), "heading is not"),
        (with_tank(3, 9), "velocity is not"),
        (with_tank(4, np.inf), "energy is not"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, changes, fault):
    np.savez(tmp_path / "bad.npz", **arrays(**changes))
    with pytest.raises(ValueError, match=f"bad.npz is not a usable recording: .*{fault}"):
        read_recording(tmp_path / "bad.npz")


def test_a_header_that_claims_terabytes_is_refused(tmp_path):
    np.savez(tmp_path / "big.npz", **arrays(tanks=None))
    header = io.BytesIO()
    claim = {"descr": "<f4", "fortran_order": False, "shape": (10**12, 2, 5)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "big.npz", "a") as archive:
        archive.writestr("tanks.npy", header.getvalue())
    with pytest.raises(ValueError, match="numbers at most"):
        read_recording(tmp_path / "big.npz")
