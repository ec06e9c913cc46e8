"""All that a map shows besides roads."""

import cv2
import numpy as np

from ..fields import smooth_field
from .pen import FINE, SIZE, WHITE, Pen, blank_mask, dashes, normals, resample, stroke

BROWN, BLUE, GREEN = (185, 110, 60), (70, 135, 185), (195, 220, 170)


def contours(pen: Pen) -> None:
    height = pen.surface(pen.between(200, 700)) + pen.between(0.03, 0.3) * pen.surface(pen.between(30, 90))
    levels, tint = (
        height * pen.between(0.4, 9),
        pen.faded(pen.vary(BROWN), pen.between(0.6, 1.15)) if pen.chance(0.85) else pen.faded(pen.ink, 0.6),
    )
    for every, width in ((1, pen.between(0.7, 1.4)), (5, 1.9)):
        size = max(2, round(width * pen.width * FINE))
        bands = (levels / every + 128).astype(np.uint8)
        pen.paint(cv2.morphologyEx(bands, cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8)), tint)


def hachures(pen: Pen) -> None:
    terrain, gap = smooth_field(pen.random, pen.between(120, 400)), pen.between(2.5, 5.5)
    length, tint = pen.between(5, 14), pen.faded(pen.ink, pen.between(0.6, 1))
    axis = np.linspace(0, SIZE, SIZE)
    height = terrain(np.stack(np.meshgrid(axis, axis), axis=-1))
    bands = np.floor(height / (length * 1.3 * np.hypot(*np.gradient(height)).mean()))
    slopes, weight = pen.patches(250, pen.random.uniform(-1.2, 0.6)), pen.between(0.15, 0.5)
    for level in np.unique(bands):
        for ring in cv2.findContours((bands > level).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            points = pen.within(slopes, resample(ring[:, 0].astype(float), gap)) if len(ring) > 8 else np.empty((0, 2))
            slope = np.column_stack([terrain(points + step) - terrain(points) for step in np.eye(2)])
            pen.ticks(points, slope / (np.hypot(*slope.T)[:, None] + 1e-9), length, gap * weight, tint)


def vegetation(pen: Pen) -> None:
    woods = pen.patches(pen.between(100, 400), pen.random.uniform(0, 1.2))
    if pen.chance(0.5):
        pen.paint(woods, pen.one_of(GREEN, (225, 225, 215), (240, 225, 170)))
    if pen.chance(0.3):
        pen.outline(woods, 0.6 * pen.width)
    for _ in pen.times(1.2):
        gap, radius, thickness = pen.between(4, 14), pen.between(0.5, 2.2), int(pen.random.choice([-1, 2]))
        rows = np.stack(np.meshgrid(*[np.arange(-SIZE, SIZE, gap)] * 2), axis=-1).reshape(-1, 2)
        along = pen.direction()
        orchard = SIZE / 2 + rows @ np.array([along, along[::-1] * [-1, 1]])
        trees = (
            orchard[(np.abs(orchard - SIZE / 2) < SIZE / 2).all(axis=1)]
            if pen.chance(0.3)
            else pen.points((SIZE / gap) ** 2)
        )
        for tree in (pen.within(woods, trees) * FINE).astype(int).tolist():
            cv2.circle(pen.image, tree, round(min(radius, gap / 4) * FINE), pen.ink, thickness)


def water(pen: Pen) -> None:
    tint, river = pen.vary(BLUE) if pen.chance(0.8) else pen.faded(pen.ink, 0.8), blank_mask()
    for _ in pen.times(1.6):
        pen.line(
            [pen.curve(pen.between(3, 9), pen.between(40, 110))],
            pen.between(*(1, 5) if tint[2] > tint[0] + 50 else (0.7, 1.3)),
            tint,
        )
    if pen.chance(0.35):
        course, width = pen.curve(pen.between(4, 25), pen.between(200, 500)), pen.between(7, 70)
        stroke(river, [course], 255, width)
        pen.paint(river, pen.faded(tint, pen.between(0.05, 0.6)))
        shores = width / 2 - np.cumsum(
            pen.between(1.3, 3) * 1.2 ** np.arange(9 if width < 25 or pen.chance(0.6) else 2)
        )
        pen.line(
            [course + side * shore * normals(course) for shore in shores[shores > 0] for side in (1, -1)], 0.6, tint
        )
        pen.outline(river, pen.width, tint if pen.chance(0.5) else None)


def railway(pen: Pen) -> None:
    path, gauge, kind = (
        pen.curve(pen.between(1, 15), pen.between(400, 900)),
        pen.between(2, 5.5),
        pen.random.integers(4),
    )
    sleepers = resample(path, pen.between(4, 14))
    if kind == 0:
        pen.line([path], gauge + pen.width)
        pen.line(dashes(path, pen.between(10, 25), 0.5), gauge - pen.width / 2, WHITE)
        return
    rails = (
        [path]
        if kind == 1
        else [path + gauge * track * normals(path) for track in ((-0.4, 0.4), (-0.7, 0, 0.7))[kind - 2]]
    )
    pen.line(rails, pen.width * pen.between(0.8, 1.5))
    pen.ticks(sleepers, normals(sleepers), gauge * pen.between(1.3, 2.2), pen.width)


def ruled_lines(pen: Pen) -> None:
    """Graticules, survey sections and folds."""
    along, gap, dotted = pen.direction(), pen.between(110, 500), pen.chance(0.35)
    for axis in (along, along[::-1] * [-1, 1]):
        for place in np.arange(-SIZE + pen.random.uniform(0, gap), SIZE, gap):
            line = SIZE / 2 + place * axis + np.array([[-SIZE], [SIZE]]) * axis[::-1] * [-1, 1]
            tint = pen.faded(pen.ink, pen.between(0.35, 1))
            pen.line(
                dashes(line, pen.between(1.5, 5), 0.4) if dotted else [line], pen.width * pen.between(0.5, 1.7), tint
            )


def boundary(pen: Pen) -> None:
    path, period = resample(pen.curve(pen.between(3, 25), 200), pen.between(10, 70)), pen.between(10, 20)
    if pen.chance(0.4):
        pen.line([path], pen.between(3, 8), pen.one_of((245, 190, 190), (240, 225, 150), GREEN))
    marks, width = dashes(path, period, 0.55), pen.width * pen.between(0.8, 2)
    pen.line(marks, width)
    pen.line([np.repeat(mark[:1] + 1.4 * (mark[1] - mark[0]), 2, axis=0) for mark in marks], width * 1.2)


def lettering(pen: Pen) -> None:
    level = pen.direction()
    for centre in pen.points(pen.random.poisson(4)):
        pen.word(centre, level if pen.chance(0.7) else pen.direction(), pen.between(6, 40))
