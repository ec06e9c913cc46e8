"""Random plans of what a few training towns have too little of: terraces, slabs, halls, and their look-alikes."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from historical_recon.contract.normalisation import Bands

GREY, TILE, BROWN, SLATE, GRASS = (1, 1, 1), (1.35, 0.88, 0.7), (1.15, 0.97, 0.85), (0.9, 1, 1.12), (0.9, 1.1, 0.75)
DISTRICT_M, MOST_DISTRICTS = 170, 40


@dataclass(frozen=True, eq=False)
class Box:
    """In metres. A place is a complex number: east, and then south."""

    centre: complex
    heading: complex  # of its length, with a modulus of 1
    length: float
    width: float
    colour: Bands  # in multiples of the scene's brightness
    eaves: float = 0
    pitch: float = 0
    spans: int = 1  # ridges, side by side
    hipped: bool = False
    stripes: float = 0  # how far apart its skylights, furrows or rows are
    clutter: float = 0  # chimneys, vents or cars on each square metre
    built: bool = False


def plan(generator: Generator, side: float) -> list[Box]:
    """Flat things come first, so that they lie under the others."""
    districts = (_streets, _streets, _streets, _slabs, _works, _works, _plots)
    boxes: list[Box] = []
    for _ in range(1 + generator.poisson(min(MOST_DISTRICTS, (side / DISTRICT_M) ** 2))):
        centre, heading = complex(*generator.uniform(0, side, 2)), cmath.rect(1, generator.uniform(0, math.tau))
        district = districts[generator.integers(len(districts))]
        boxes += (
            replace(box, centre=centre + heading * box.centre, heading=heading * box.heading)
            for box in district(generator)
        )
    return sorted(boxes, key=lambda box: box.eaves > 0)


def _colour(generator: Generator, *hues: tuple[float, ...], level: float = 1, spread: float = 0.35) -> Bands:
    hue = np.array(hues[generator.integers(len(hues))]) ** generator.uniform(0.3, 1.2)
    return (level * hue * np.exp(generator.normal(0, spread) + generator.normal(0, 0.025, 3))).astype(np.float32)


def _paving(generator: Generator, centre: complex, heading: complex, length: float, width: float) -> Box:
    colour = _colour(generator, GREY, GREY, BROWN, level=1.25, spread=0.25)
    return Box(centre, heading, length, width, colour, clutter=0.03 * generator.random() ** 3)


def _streets(generator: Generator) -> Iterator[Box]:
    uniform = generator.uniform
    storeys, detached, pitch = uniform(1, 2.6) ** 2, generator.random() < 0.25, uniform(0.3, 1)
    roofs = [_colour(generator, TILE, BROWN, BROWN, SLATE, GREY, level=0.95, spread=0.25) for _ in range(3)]
    bend, wander, gaps, wings = generator.normal(0, 0.03), uniform(0, 0.07), uniform(0.03, 0.3), uniform(0, 0.9)
    road = _paving(generator, 0, 1, 0, uniform(4, 8 + 1.5 * storeys))
    apart, count = road.width + uniform(26, 60), int(generator.integers(1, 4))
    for street in range(count):
        place, heading = complex(-uniform(30, 90), apart * (street - (count - 1) / 2)), 1 + 0j
        for _ in range(generator.integers(6, 16)):
            front = uniform(6, 13 + storeys)
            heading *= cmath.rect(1, bend + generator.normal(0, wander))
            place += heading * front / 2
            yield replace(road, centre=place, heading=heading, length=front + 3)
            for outwards in (1j * heading, -1j * heading):
                if generator.random() < (0.4 if detached else gaps):
                    continue
                depth, back = uniform(7, 13), road.width / 2 + (uniform(2, 9) if detached else uniform(0, 1))
                house = Box(
                    place + outwards * (back + depth / 2),
                    heading,
                    front * (0.9 if detached else 1.05),
                    depth,
                    roofs[generator.integers(3)] * np.float32(uniform(0.8, 1.25)),
                    eaves=3 * (1.5 if detached else storeys) * uniform(0.7, 1.2),
                    pitch=pitch * uniform(0.7, 1.2) * (generator.random() < 0.93),
                    hipped=generator.random() < (0.5 if detached else 0.1),
                    clutter=uniform(0, 0.012 * storeys),
                    built=True,
                )
                yield house
                if generator.random() < wings:
                    reach = uniform(4, 13)
                    yield replace(
                        house,
                        centre=house.centre + outwards * (depth + reach - 3) / 2 + heading * front * uniform(-0.3, 0.3),
                        heading=outwards,
                        length=reach + 3,
                        width=uniform(4, 8),
                        colour=roofs[generator.integers(3)] * np.float32(uniform(0.7, 1.4)),
                        eaves=max(2.5, house.eaves * uniform(0.3, 1)),
                    )
            place += heading * front / 2


def _slabs(generator: Generator) -> Iterator[Box]:
    uniform = generator.uniform
    colour, pitch = _colour(generator, GREY, GREY, SLATE, BROWN, TILE, spread=0.45), uniform(-0.6, 0.6)
    slab = Box(0, 1, 0, uniform(10, 17), colour, uniform(7, 28), max(0, pitch), clutter=uniform(0, 0.03), built=True)
    apart = slab.width + uniform(16, 40)
    for row in range(generator.integers(1, 5)):
        centre, length = complex(uniform(-20, 20), apart * (row - 1)), uniform(20, 90)
        yield _paving(generator, centre + 0.5j * apart, 1, length * uniform(0.6, 1.5), uniform(4, 18))
        yield replace(slab, centre=centre, length=length)
        if generator.random() < 0.3:
            yield replace(
                slab, centre=centre + (length - slab.width) / 2 + 0.3j * apart, heading=1j, length=0.6 * apart
            )


def _works(generator: Generator) -> Iterator[Box]:
    uniform, across = generator.uniform, -generator.uniform(10, 60)
    for _ in range(generator.integers(1, 5)):
        length, width = uniform(4.5, 12) ** 2, uniform(3.5, 8.5) ** 2
        centre = complex(uniform(-25, 25), across + width / 2)
        if generator.random() < 0.8:
            yield _paving(
                generator, centre + complex(*uniform(-20, 20, 2)), 1, length + uniform(0, 50), width + uniform(0, 50)
            )
        if generator.random() < 0.8:
            spans = max(1, round(width / uniform(2.2, 6) ** 2))
            yield Box(
                centre,
                1,
                length,
                width,
                _colour(generator, GREY, GREY, GREY, SLATE, BROWN, TILE, level=1.2, spread=0.45),
                eaves=uniform(4, 12),
                pitch=max(0, uniform(-0.25, 0.55)),
                spans=spans,
                stripes=uniform(3, 14) * (generator.random() < 0.4),
                clutter=0.012 * generator.random() ** 2,
                built=True,
            )
        across += width + max(0, uniform(-15, 25))


def _plots(generator: Generator) -> Iterator[Box]:
    """Fields, pitches, car parks and graves, or whatever looks drawn would be a roof."""
    uniform = generator.uniform
    for _ in range(generator.integers(2, 7)):
        colour = _colour(generator, GRASS, BROWN, GREY, level=1.1, spread=0.3)
        yield Box(
            complex(*uniform(-60, 60, 2)),
            1j ** int(generator.integers(2)),
            uniform(15, 120),
            uniform(8, 60),
            colour,
            stripes=uniform(2, 8) * (generator.random() < 0.5),
            clutter=0.15 * generator.random() ** 4,
        )
