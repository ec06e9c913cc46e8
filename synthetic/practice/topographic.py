"""A scrap of a topographic sheet, where a road is a symbol."""

import numpy as np

from historical_recon.arrays import Floats

from . import clutter
from .layout import country_roads, town_streets
from .pen import WHITE, Pen, blank_mask, dashes, normals, resample, stroke, tangents

ROAD_TINTS = ((215, 60, 45), (235, 140, 50), (245, 220, 90), (170, 110, 70))


def draw_topographic(pen: Pen) -> list[tuple[Floats, float]]:
    """Returns each road and its width."""
    width = max(pen.between(2.3, 8), 1.9 * pen.width)
    for draw, probability in (
        (clutter.vegetation, 0.4),
        (clutter.contours, 0.6),
        (clutter.hachures, 0.3),
        (clutter.water, 0.8),
    ):
        if pen.chance(probability):
            draw(pen)
    country = country_roads(pen, pen.between(2, 12))
    town = [
        street
        for _ in pen.times(0.9)
        for street in town_streets(pen, width * pen.between(2.2, 9), pen.between(40, 220))
    ]
    _settle(pen, town, country, width)
    lanes_share = pen.random.choice([0, 0, 0.4, 0.7, 1])
    is_lane = pen.random.random(len(country)) < lanes_share
    lanes = [road for road, lane in zip(country, is_lane, strict=True) if lane] + (town if lanes_share == 1 else [])
    cased = [(road, width * pen.between(0.85, 1.3)) for road, lane in zip(country, is_lane, strict=True) if not lane]
    cased += [] if lanes_share == 1 else [(street, width) for street in town]
    weight, tint = max(1.3, pen.width * pen.between(1.2, 2.6)), pen.vary(ROAD_TINTS[0]) if pen.chance(0.08) else None
    for lane in lanes:
        pen.line(
            dashes(lane, pen.between(7, 14), 0.6) if pen.chance(0.15) else [lane], weight * pen.between(0.85, 1.3), tint
        )
    _draw_cased(pen, cased)
    for draw, probability in (
        (clutter.railway, 0.65),
        (clutter.ruled_lines, 0.65),
        (clutter.boundary, 0.25),
        (clutter.lettering, 0.9),
    ):
        if pen.chance(probability):
            draw(pen)
    return cased + [(lane, weight) for lane in lanes]


def _settle(pen: Pen, town: list[Floats], country: list[Floats], width: float) -> None:
    if pen.chance(0.5):
        blocks = blank_mask()
        stroke(blocks, [street for street in town if pen.chance(0.8)], 255, width * pen.between(1.6, 7))
        (pen.hatch if pen.chance(0.3) else pen.paint)(
            blocks, pen.one_of(pen.ink, pen.ink, (240, 170, 165), (170, 170, 170))
        )
    size, villages = pen.between(2, 6), pen.patches(150, pen.random.uniform(-0.5, 1.5))
    for road, density in [(street, pen.between(0.05, 0.8)) for street in town] + [(road, 0.5) for road in country]:
        fronts = resample(road, 1.4 * size)
        setback = (width / 2 + size * pen.random.uniform(0.4, 1.1, len(fronts))) * pen.random.choice(
            [-1, 1], len(fronts)
        )
        houses = np.column_stack([fronts + setback[:, None] * normals(fronts), tangents(fronts)])
        houses = houses[pen.random.random(len(houses)) < density]
        houses = houses[np.isin(houses[:, 0], pen.within(villages, houses[:, :2])[:, 0])]
        pen.boxes(
            houses[:, :2], houses[:, 2:], size * pen.random.uniform(0.7, 1.4, (len(houses), 2)), pen.image, pen.ink
        )
    farms = pen.within(villages, pen.points(pen.between(5, 400)))
    pen.boxes(
        farms,
        np.tile(pen.direction(), (len(farms), 1)),
        size * pen.random.uniform(0.6, 2, (len(farms), 2)),
        pen.image,
        pen.ink,
    )


def _draw_cased(pen: Pen, roads: list[tuple[Floats, float]]) -> None:
    coloured, cleared, shaded = pen.random.choice([0, 0, 0.3, 1]), pen.chance(0.7), pen.chance(0.25)
    tint, fill = pen.faded(pen.ink, pen.between(0.55, 1)), pen.one_of(*ROAD_TINTS)
    casings, inside = blank_mask(), blank_mask()
    for road, width in roads:
        sides = [road + side * width / 2 * normals(road) for side in (1, -1)]
        period = pen.between(5, 10)
        dashed = pen.chance(0.12)
        for side, weight in zip(sides, (1.7 if shaded else 1, 1), strict=True):
            stroke(casings, dashes(side, period, 0.55) if dashed else [side], 255, pen.width * weight)
        stroke(inside, [road], 255, width - pen.width)
        if pen.chance(coloured):
            pen.line([road], width, fill)
        elif cleared:
            pen.line([road], width, WHITE)
    pen.paint(casings & ~inside, tint)
