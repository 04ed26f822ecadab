import re
from pathlib import Path

import pytest

from spamlens_milter.config import Config, load_config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs/reference.md").read_text()


def test_the_reference_has_every_setting():
    assert [name for name in Config.model_fields if f"`{name}`" not in REFERENCE] == []


def test_the_python_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", REFERENCE, re.S)[1])
    assert capsys.readouterr().out.startswith("False ")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_are_valid(page, tmp_path):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    for example in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S):
        (tmp_path / "example.yaml").write_text(example)
        assert load_config(tmp_path / "example.yaml").model_fields_set
