"""The manual's Python examples run, and its links and names hold."""

import re
import runpy
from pathlib import Path

import pytest

from retro_env import bots
from retro_env.control.registry import entries
from retro_env.spaces.attributes import NAMES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in ("environment", "bots", "writing-bots", "kernels", "policies")
        ),
    ],
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", text(page), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {"__name__": "example"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_attribute_and_every_shipped_name_is_described():
    page = text("docs/environment.md")
    stems = {re.sub(r"^(enemy|own|wave_1)_|(?<=density)_\d+$", "", name) for name in NAMES}
    assert [stem for stem in stems if stem not in page] == []
    pages = "".join(map(text, PAGES))
    shipped = [
        name
        for kind in ("bot", "movement", "gun")
        for name, entry in entries(kind).items()
        if str(entry.target).startswith("retro_env.")
    ]
    assert [name for name in shipped if f"`{name}`" not in pages] == []


def test_the_api_reference_is_what_the_docstrings_say():
    written = runpy.run_path(str(ROOT / "docs/write_api.py"))["page"]()
    assert text("docs/api.md") == written, "run python docs/write_api.py"


@pytest.mark.parametrize("name", bots.__all__)
def test_help_describes_every_field(name):
    kind = getattr(bots, name)
    fields = kind.dtype.names if hasattr(kind, "scalar") else getattr(kind, "_fields", ())
    described = re.findall(r"\w+", " ".join(re.findall(r"^ +([\w, ]+):", kind.__doc__ or "", re.M)))
    assert [field for field in fields if field not in described and name != "NoMemory"] == []
