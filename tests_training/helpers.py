"""Run the command as users do, and make small tile folders for it."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile

from synthetic.aerial import make_aerial
from training.cli import main

ROOT = Path(__file__).parents[1]
SMALL = ("--crop", 64, "--batch", 4, "--validation-share", 0.25, "--device", "cpu")
QUICK = (*SMALL, "--no-pretrained")
WEST, NORTH = 256 * 1500, 256 * 26_000


def command(*arguments):
    main(list(map(str, arguments)))


def train(kind, data, out, *arguments):
    command(kind, data, "--out", out, *arguments)
    return out


def refusal(*arguments):
    with pytest.raises(SystemExit) as caught:
        command(*arguments)
    assert isinstance(caught.value.code, str)
    return caught.value.code


def report(run):
    return json.loads((run / "report.json").read_text())


def logged(run, name):
    files = sorted(run.glob("logs/*/metrics.csv"))
    return [
        float(row[name]) for file in files for row in csv.DictReader(file.read_text().splitlines()) if row.get(name)
    ]


def save_geotiff(path, values, west, north, pixel=1.0, more_tags=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    tags = [(33550, "d", 3, (pixel, pixel, 0)), (33922, "d", 6, (0, 0, 0, west, north, 0)), *more_tags]
    tifffile.imwrite(
        path, values, extratags=tags, photometric="minisblack", planarconfig="contig" if values.ndim > 2 else None
    )


def save_tiles(folder, seed=0, side=512, tile=256, stride=256, building=255, image=None, built=None):
    aerial = make_aerial(seed, side)
    image, built = aerial.image if image is None else image, aerial.built if built is None else built
    for row in range(0, side - tile + 1, stride):
        for column in range(0, side - tile + 1, stride):
            part, name = np.s_[row : row + tile, column : column + tile], f"r{row}_c{column}.tif"
            save_geotiff(folder / "images" / name, image[part], WEST + column, NORTH - row)
            save_geotiff(folder / "masks" / name, built[part] * np.uint8(building), WEST + column, NORTH - row)
    return folder
