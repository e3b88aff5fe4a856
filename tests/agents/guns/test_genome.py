import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retro_env.agents.guns.evolved.decoding import decode_genome
from retro_env.agents.guns.evolved.genome import ATTRIBUTES, Genome, Layout, parse_genome
from retro_env.agents.guns.loading import load_gun

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
# Version 1, written with no help from the package.
FILE = {"version": 1, "kind": "tree", "attributes": ["distance"], "height": 2, "hex": "002aab7f"}


@st.composite
def genomes(draw, kinds=("knn", "tree")):
    kind = draw(st.sampled_from(kinds))
    size = (
        {"points": draw(st.integers(1, 40))}
        if kind == "knn"
        else {"height": draw(st.integers(1, 7))}
    )
    layout = Layout(kind=kind, attributes=ATTRIBUTES[: draw(st.integers(1, 5))], **size)
    data = draw(st.binary(min_size=layout.size, max_size=layout.size))
    return Genome(layout, np.frombuffer(data, np.uint8))


@quick
@given(genomes())
def test_every_bit_string_decodes_and_round_trips(genome):
    layout, bits = genome
    kept = bits & 0x7F if layout.kind == "tree" else bits
    np.testing.assert_array_equal(layout.decode(bits).encode(), kept)
    assert decode_genome(layout, kept).tobytes() == decode_genome(layout, bits).tobytes()
    again = parse_genome(json.loads(json.dumps(genome.content())))
    assert (again.layout, again.bits.tobytes()) == (layout, bits.tobytes())


@quick
@given(genomes(["tree"]))
def test_every_node_splits_inside_its_own_range(genome):
    decoded, genes = decode_genome(*genome), genome.layout.decode(genome.bits)
    boxes = [[(0.0, 1.0)] * decoded.count]
    for node in range(decoded.cells - 1):
        box, axis, split = boxes[node], decoded.axes[node], float(decoded.splits[node])
        low, high = box[axis]
        assert axis == genes.attributes[node] % decoded.count
        assert low <= split <= high
        assert split == pytest.approx(low + (1 + int(genes.splits[node])) / 128 * (high - low))
        boxes += [[*box[:axis], part, *box[axis + 1 :]] for part in ((low, split), (split, high))]


def loaded(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.json").write_text(text, encoding)
    return load_gun(tmp_path / "mine.json").aim.parameters


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["002AAB7F", "0x002aab7f", " 0X002a\r\n  0xab7f\n", r"002\naab7f"])
def test_hex_reads_the_same_however_it_is_written(tmp_path, text, encoding):
    decoded = loaded(tmp_path, json.dumps(FILE).replace("002aab7f", text), encoding)
    assert decoded.splits[0] == 43 / 128
    assert decoded.levels[:2].tolist() == [2 * 0x2B, 2 * 0x7F]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"hex": "002aab"}, "hex has 6 digits, and its layout needs 8"),
        ({"hex": "002aabzz"}, "hex holds 'z' after 6"),
        ({"hex": 5}, "string of 8 digits"),
        ({"version": 2}, "version is 2"),
        ({"kind": "forest"}, "Choose from: knn, tree"),
        ({"height": 40}, "less than or equal to 11"),
        ({"points": 3}, "points and no height"),
        ({"attributes": ["luck"]}, "Unknown attribute 'luck'"),
        ({"attributes": ["distance", "Distance"]}, "more than once"),
        ({"kind": "learned", "weights": {}}, "centre has 0 weights, and should have 32"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, changes, fault):
    with pytest.raises(ValueError, match=f"mine.json is not a usable gun file: .*{fault}"):
        loaded(tmp_path, json.dumps(FILE | changes))
