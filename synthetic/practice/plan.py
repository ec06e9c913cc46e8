"""A scrap of a town plan, where a street is the gap between blocks."""

import cv2
import numpy as np

from historical_recon.arrays import Floats

from . import clutter
from .layout import country_roads, town_streets
from .pen import FINE, SIZE, WHITE, Mask, Pen, blank_mask, dashes, normals, resample, stroke, tangents

BLOCK_TINTS = ((190, 185, 180), (240, 190, 180), (130, 125, 120), (235, 215, 190), (215, 130, 120), (225, 225, 225))


def draw_plan(pen: Pen) -> list[tuple[Floats, float]]:
    """Returns each street and its width."""
    width = max(pen.between(4, 14), 3 * pen.width)
    town = town_streets(pen, width * pen.between(3, 14), pen.between(120, 600))
    roads = [(street, width * pen.between(0.65, 1.4)) for street in town]
    roads += [(avenue, width * pen.between(0.7, 3.5)) for avenue in country_roads(pen, 2.5)]
    streets = blank_mask()
    for road, wide in roads:
        stroke(streets, [road], 255, wide)
    for road, _ in roads[:: max(1, len(roads) // 2)]:
        if pen.chance(0.5):
            pen.boxes(road[:1], tangents(road)[:1], width * pen.random.uniform(2, 5, (1, 2)), streets, 255)
    _fields(pen)
    _blocks(pen, town, roads, streets, width)
    if pen.chance(0.5):
        clutter.water(pen)
    pen.paint(streets, WHITE if pen.chance(0.75) else pen.one_of((250, 230, 160), (235, 215, 185)))
    if pen.chance(0.9):
        pen.outline(streets, pen.width, pen.faded(pen.ink, pen.between(0.3, 1)))
    if pen.chance(0.3):
        pen.paint(np.roll(streets, FINE * pen.random.choice([-1, 1], 2), (0, 1)) & ~streets, pen.ink)
    _furnish(pen, roads)
    for draw, probability in (
        (clutter.railway, 0.2),
        (clutter.ruled_lines, 0.4),
        (clutter.boundary, 0.15),
        (clutter.lettering, 0.8),
    ):
        if pen.chance(probability):
            draw(pen)
    return roads


def _fields(pen: Pen) -> None:
    if pen.chance(0.35):
        pen.paint(pen.patches(400, pen.random.uniform(-2, 1)), pen.one_of(clutter.GREEN, (235, 230, 190)))
    for draw, probability in ((clutter.vegetation, 0.5), (clutter.hachures, 0.1), (clutter.contours, 0.1)):
        if pen.chance(probability):
            draw(pen)
    for _ in pen.times(1):
        hedges = town_streets(pen, pen.between(18, 90), pen.between(80, 400))
        pen.line(hedges, pen.width * pen.between(0.5, 1.5), pen.faded(pen.ink, pen.between(0.35, 1)))


def _blocks(pen: Pen, town: list[Floats], roads: list[tuple[Floats, float]], streets: Mask, width: float) -> None:
    built, depth = blank_mask(), width * pen.between(1, 5)
    tint = pen.one_of(*BLOCK_TINTS, pen.ink)
    if pen.chance(0.55):
        stroke(built, town, 255, width * pen.between(3, 16))
        if pen.chance(0.6):
            count, blocks = cv2.connectedComponents(~streets)
            built[(pen.random.random(count) < 0.25)[blocks]] = 0
    density, parcels = pen.random.choice([0, 0.15, 0.5, 0.9]), []
    for road, wide in roads:
        fronts = resample(road, width * pen.between(0.7, 3))
        for side in (1, -1):
            out, deep = side * normals(fronts), depth * pen.random.uniform(0.3, 1.5, (len(fronts), 1))
            sizes = np.column_stack([np.full(len(fronts), np.hypot(*(fronts[1] - fronts[0]))), deep])
            chosen = pen.random.random(len(fronts)) < density
            pen.boxes((fronts + out * (wide + deep) / 2)[chosen], tangents(fronts)[chosen], sizes[chosen], built, 255)
            if pen.chance(0.6):
                parcels += [*np.stack([fronts, fronts + out * (wide / 2 + 2 * depth)], axis=1)]
                parcels += [fronts + out * (wide / 2 + 2 * depth)] if pen.chance(0.5) else []
    for value in (255, 0):  # halls, then their courtyards
        centres = pen.points(pen.between(2, 40))
        pen.boxes(
            centres,
            np.tile(pen.direction(), (len(centres), 1)),
            width * pen.random.uniform(0.7, 5, (len(centres), 2)),
            built,
            value,
        )
    pen.paint(built, tint if pen.chance(0.75) else WHITE)
    if pen.chance(0.4):
        pen.hatch(built, pen.faded(pen.ink, pen.between(0.4, 1)))
    if pen.chance(0.7):
        pen.outline(built, pen.width * 0.8)
    if pen.chance(0.5):
        pen.line(parcels, pen.width * 0.6, pen.faded(pen.ink, pen.between(0.35, 1)))


def _furnish(pen: Pen, roads: list[tuple[Floats, float]]) -> None:
    """Names, trees and tram lines."""
    named = pen.random.choice([0, 0.15, 0.5])
    seen = [(road, wide) for road, wide in roads if np.abs(road - SIZE / 2).max(axis=1).min() < SIZE / 2]
    for road, wide in [seen[index] for index in pen.random.permutation(len(seen))[:25]]:
        middle = pen.random.integers(len(road))
        if len(road) > 15 and pen.chance(named):
            pen.word(road[middle], tangents(road)[middle], min(10, 0.65 * wide))
        if wide > 9 and pen.chance(0.15):
            rows = [road + side * 0.35 * wide * normals(road) for side in (1, -1)]
            pen.line([tree for row in rows for tree in dashes(row, 5, 0.01)], 1.8)
        elif pen.chance(0.05):
            pen.line([road], wide * pen.between(0.15, 0.6), pen.one_of((240, 215, 70), (215, 70, 60)))
