"""Every operator and function on lanes, against NumPy."""

import operator

import numba
import numpy as np
import pytest

from retro_env.jit import arithmetic, blocks, lanes
from retro_env.jit.block_records import BLOCK_SIZE, BlockArray, BlockRecord
from retro_env.jit.blocks import block_viewer
from retro_env.jit.lanes import (
    F32_LANES,
    bits,
    both_signs,
    broadcast,
    count_bits,
    halves,
    lane_sum,
    lane_value,
    load,
    pack,
    set_bits,
)
from retro_env.jit.records import address

VALUES = {
    "real": [-2.5, -0.0, 0.5, 1.5, 3e9, -1e-3, np.inf, np.nan],
    "other_real": [1.25, 2.0, 0.5, -7.0, 2**32 + 1, 0.0, 1.0, 2.0],
    "whole": [-3, 0, 1, 2**32 + 1, -(2**40), 7, 5, -1],
    "other_whole": [2, 0, 1, 3, 9, -7, 2**20, 4],
    "mask": [True, False, True, False, True, True, False, False],
    "other_mask": [True, True, False, False, False, True, False, True],
}
Operands = type(
    "Operands",
    (BlockRecord,),
    {"__annotations__": {name: type(values[0]) for name, values in VALUES.items()}},
)
operands_at = block_viewer(Operands)
BLOCK = BlockArray(Operands, BLOCK_SIZE)
for _name, _values in VALUES.items():
    BLOCK.columns[_name][0] = _values

NUMBERS = [("real", "other_real"), ("whole", "other_whole"), ("whole", "real"), ("mask", "real")]
NUMBERS += [("whole", "2.5"), ("3", "real"), ("3", "whole")]
BITS = [("whole", "other_whole"), ("mask", "other_mask"), ("mask", "True"), ("6", "whole")]
SYMBOLS = {symbol: NUMBERS for symbol in ("+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=")}
SYMBOLS |= dict.fromkeys("&|^", BITS)
CASES = {symbol: [f"{a} {symbol} {b}" for a, b in pairs] for symbol, pairs in SYMBOLS.items()}
CASES["in place"] = [
    f"operator.{name}(whole, other_whole)"
    for name in ("iadd", "isub", "imul", "iand", "ior", "ixor")
]
CASES["in place"] += ["operator.itruediv(real, other_real)"]
CASES["unary"] = ["-real", "-whole", "abs(real)", "abs(whole)", "~whole", "~mask"]
CASES["unary"] += [f"logical_not({name})" for name in ("real", "whole", "mask")]
CASES["functions"] = [
    *(f"{name}({x})" for name in ("sqrt", "rint", "ceil") for x in ("real", "whole")),
    *(
        f"{name}({x}, other_real)"
        for name in ("minimum", "maximum", "copysign")
        for x in ("other_whole", "0.75")
    ),
    *("minimum(whole, other_whole)", "clamp(whole, -2, 4)", "clamp(other_real, 0, 1.5)"),
    *("where(mask, real, whole)", "where(whole, 1, 2)", "fma(real, 2.0, other_real)"),
    *("polynomial(other_real, (1.0, 2.0, 0.5))", "to_f32(whole)", "to_f32(real)"),
    *(
        "times_sign(other_real, -whole)",
        "times_sign(other_real, real)",
        "times_sign(2, to_f32(real))",
    ),
]
NUMPY = vars(np) | {
    "operator": operator,
    "clamp": np.clip,
    "fma": lambda a, b, c: a * b + c,
    "polynomial": np.polynomial.polynomial.polyval,
    "to_f32": np.float32,
    "times_sign": lambda value, sign: value * np.copysign(1, sign),
}


@pytest.mark.parametrize("name", CASES)
def test_a_blocks_lanes_compute_as_numpy_does(name):
    expressions = CASES[name]
    lines = ["def run(location, out):", " block = operands_at(location)"]
    lines += [f" {field} = block.{field}" for field in VALUES]
    for row, expression in enumerate(expressions):
        lines.append(f" lanes{row} = {expression.replace('logical_not', 'not ')}")
        lines.append(f" for lane in range(8): out[{row}, lane] = at_lane(lanes{row}, lane)")
    scope = vars(arithmetic) | vars(blocks) | globals() | {"to_f32": lanes.to_f32}
    exec("\n".join(lines), scope)
    out = np.zeros((len(expressions), BLOCK_SIZE))
    numba.njit(scope["run"], error_model="numpy")(address(BLOCK.rows), out)
    for expression, computed in zip(expressions, out, strict=True):
        with np.errstate(all="ignore"):
            expected = eval(expression, dict(NUMPY), {k: np.array(v) for k, v in VALUES.items()})
        np.testing.assert_allclose(computed, np.asarray(expected, float), 1e-15, err_msg=expression)


def test_bitwise_operators_refuse_floats():
    with pytest.raises(numba.TypingError):
        numba.njit(lambda location: bits(operands_at(location).real & 1 > 0))(address(BLOCK.rows))


@numba.njit
def summaries(values, small):
    lanes = load(values, 0) + load(small, 1) * broadcast(0.5)
    word = bits(lanes > 3.0)
    plus, minus = halves(both_signs(pack((1, 2.5, 3, 4))), lanes)
    positions = [position for position in set_bits(10, word)]
    return (
        lane_sum(lanes),
        lane_value(lanes, 5),
        count_bits(word),
        positions,
        lane_value(plus - minus, 1),
    )


def test_float32_lanes_are_loaded_summed_and_searched_as_arrays_are():
    values, small = np.arange(F32_LANES, dtype=np.float32) % 5 - 2, np.arange(20, dtype=np.uint8)
    lanes = values + small[1:17] * 0.5
    above = np.flatnonzero(lanes > 3)
    assert summaries(values, small) == (lanes.sum(), lanes[5], len(above), list(10 + above), 5.0)


def test_squared_gaps_are_exact_over_the_whole_range_of_bytes():
    @numba.njit
    def measure(points, query, out):
        lanes.store(out, 0, lanes.squared_gaps(points, 3, query))

    points = np.random.default_rng(0).integers(256, size=(F32_LANES, 8), dtype=np.uint8)
    points[:2], query = [[0], [255]], (255.0, 0.0, 255.0, 255.0, 17.0, 0.0, 128.0, 255.0)
    stored, out = points.reshape(-1, 2, 4).swapaxes(0, 1).ravel(), np.zeros(F32_LANES, np.float32)
    measure(np.pad(stored, 3), query, out)
    np.testing.assert_array_equal(out, ((points - query) ** 2).sum(1))


def test_picked_lanes_and_their_greatest():
    @numba.njit
    def pick(values, out):
        picked = lanes.pick_lanes(load(values, 0), (15, 0, 0, 6))
        lanes.store(out, 0, picked)
        return lanes.lane_max(picked)

    values, out = np.cos(np.arange(1, F32_LANES + 1, dtype=np.float32)), np.zeros(4, np.float32)
    assert pick(values, out) == values[6]
    np.testing.assert_array_equal(out, values[[15, 0, 0, 6]])


def test_a_run_of_lanes_is_loaded_alone():
    @numba.njit
    def take(values, out):
        lanes.store(out, 0, lanes.load_some(values, 2, (4, 5, 6)))

    out = np.zeros(4, np.float32)
    take(np.arange(9, dtype=np.float32), out)
    assert out.tolist() == [6, 7, 8, 0]
