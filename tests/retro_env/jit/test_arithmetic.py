import math

import numba
import numpy as np

from retro_env.jit.lanes import F32_LANES, load, store
from retro_env.jit.random import Random, uniform
from retro_env.jit.records import new
from retro_env.jit.trig import angle_of, relative, sincos


@numba.njit
def trigonometry(angles, out):
    for index, angle in enumerate(angles):
        sine, cosine = sincos(angle)
        out[index] = sine, cosine, angle_of(37.0 * sine, 37.0 * cosine), relative(angle)


def test_angles_agree_with_the_maths_library():
    angles = np.r_[
        np.random.default_rng(0).uniform(-20, 20, 20_000), np.arange(-8, 9) * math.pi / 4
    ]
    out = np.empty((len(angles), 4))
    trigonometry(angles, out)
    np.testing.assert_allclose(out[:, :2], np.c_[np.sin(angles), np.cos(angles)], 0, 1e-15)
    assert abs(np.exp(1j * out[:, 2:]) - np.exp(1j * angles)[:, None]).max() < 1e-12
    assert abs(out[:, 2:]).max() <= math.pi + 1e-12


@numba.njit
def angles_in_lanes(x, y, out):
    for start in range(0, len(out), F32_LANES):
        store(out, start, angle_of(load(x, start), load(y, start)))


def test_lanes_take_the_same_kernels():
    x, y, out = np.random.default_rng(1).normal(size=(3, 64 * F32_LANES)).astype(np.float32)
    x[:3] = y[2:5] = 0
    angles_in_lanes(x, y, out)
    np.testing.assert_allclose(out, np.arctan2(x, y), 0, 1e-6)


def test_the_random_stream_is_splitmix64():
    random = new(Random, state=1234567)
    first_words = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [uniform(random) for _ in first_words] == [(word >> 11) / 2**53 for word in first_words]
