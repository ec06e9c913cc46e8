"""The manual's shell commands. The tests of `training` read them too, so this needs no QGIS."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page):
    return re.findall(r"^ *```sh\n(.*?)^ *```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands_of(page):
    lines = "\n".join(blocks_of(page)).replace("\\\n", " ").splitlines()
    return [command for line in lines if (command := line.partition("#")[0].strip())]
