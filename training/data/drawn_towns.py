"""Draw a random town on real ground, as a camera would see it: lit by one sun, with shadows and leaning walls."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from historical_recon.contract.normalisation import Bands

from .town_plans import Box, plan

FINE = 2  # drawn pixels along each side of a true one
MOST_LEAN = 0.2  # metres sideways for each one of height
MOST_SUN_TURN, SUN_HEIGHTS = 1.2, (0.55, 1.15)  # in radians, from the south and from the horizon
WALL_TONE, CLUTTER_M, PARAPET_M = 1.4, 2, 0.7
GROUND, WALL, FIRST_BOX = range(3)


@dataclass(frozen=True, eq=False)
class Canvas:
    step_m: float
    parts: NDArray[np.int16]  # ground, or the number of a box
    height: Bands
    sunlit: Bands  # as a share of what level ground gets
    tone: Bands


def with_town(
    image: Bands, generator: Generator, pixel_m: float, brightness: float, darkest: float
) -> tuple[Bands, Bands, Bands]:
    """The image, and the shares of each pixel that were drawn over and that were built on."""
    side, uniform, shape = len(image), generator.uniform, (FINE * len(image),) * 2
    canvas = Canvas(
        pixel_m / FINE, np.zeros(shape, np.int16), np.zeros(shape, np.float32), *np.ones((2, *shape), np.float32)
    )
    shadow = -1j * cmath.rect(1 / math.tan(uniform(*SUN_HEIGHTS)), uniform(-MOST_SUN_TURN, MOST_SUN_TURN))
    boxes = plan(generator, side * pixel_m)
    for number, box in enumerate(boxes, FIRST_BOX):
        _draw(box, number, canvas, shadow, generator)
    canvas.sunlit[_shadow_height(canvas.height, shadow / canvas.step_m) > canvas.height + 0.5] = 0
    lean = cmath.rect(MOST_LEAN * generator.random() ** 2, uniform(0, math.tau))
    seen = _leant(canvas, lean, max(0, math.cos(cmath.phase(lean / shadow))))
    palette = np.array([(0, 0, 0, 0), (*[WALL_TONE] * 3, 1), *((*box.colour, 1) for box in boxes)], np.float32)
    palette[WALL:, :3] = (brightness * palette[WALL:, :3] - darkest).clip(0)
    diffuse, blur = uniform(0.15, 0.65), uniform(0.2, 0.55)

    def reduced(fine: Bands) -> Bands:
        return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)

    light = diffuse + (1 - diffuse) * seen.sunlit
    shade, painted = light * seen.tone, palette.take(seen.parts, axis=0)
    painted = cv2.multiply(painted, cv2.merge([shade, shade, shade, np.ones_like(shade)]))
    painted, light = (cv2.GaussianBlur(reduced(plane), (0, 0), blur) for plane in (painted, light))
    stains = 1 + uniform(0.005, 0.06) * np.sum([_noise(generator, side, side // cell) for cell in (16, 5, 2)], axis=0)
    paint = painted[..., :3] if image.shape[2] == 3 else painted[..., :3].mean(axis=2, keepdims=True)
    shaded, cover = np.minimum(image, darkest + (image - darkest) * light[..., None]), painted[..., 3:]
    built = np.array([0, 0, *(box.built for box in boxes)], np.float32).take(canvas.parts)
    drawn = (shaded + cover * (darkest - shaded) + paint * stains[..., None]).clip(0, 1)
    return drawn, reduced((canvas.parts != GROUND).astype(np.float32)), reduced(built)


def _draw(box: Box, number: int, canvas: Canvas, shadow: complex, generator: Generator) -> None:
    """`shadow` is that of a post one metre high."""
    east, south, step_m, uniform = box.heading.real, box.heading.imag, canvas.step_m, generator.uniform
    spans, offsets = [], []
    for middle, along, across in ((box.centre.imag, south, east), (box.centre.real, east, south)):
        reach = (abs(along) * box.length + abs(across) * box.width) / 2
        low, high = max(0, int((middle - reach) / step_m)), min(len(canvas.parts), int((middle + reach) / step_m) + 1)
        if low >= high:
            return
        spans.append(slice(low, high))
        offsets.append((np.arange(low, high, dtype=np.float32) + 0.5) * step_m - middle)
    down, right, window = offsets[0][:, None], offsets[1], tuple(spans)
    lengthwise, crosswise = right * east + down * south, down * east - right * south
    to_end, to_side = box.length / 2 - abs(lengthwise), box.width / 2 - abs(crosswise)
    to_edge, tone = np.minimum(to_end, to_side), np.ones_like(to_end)
    height, sunlit = box.eaves * tone, tone.copy()
    if box.pitch:
        span, falls = box.width / box.spans, box.pitch * shadow / box.heading
        from_ridge = (_fraction((crosswise + box.width / 2) / span) - 0.5) * span
        inwards, turned_away = span / 2 - abs(from_ridge), np.sign(from_ridge) * falls.imag
        if box.hipped:
            turned_away = np.where(to_end < inwards, np.sign(lengthwise) * falls.real, turned_away)
            inwards = np.minimum(inwards, to_end)
        height, sunlit = height + box.pitch * inwards, np.maximum(0, 1 - turned_away) / math.hypot(1, box.pitch)
    elif box.built:
        tone[to_edge < PARAPET_M] += uniform(0, 0.5)
    if box.stripes:
        phase = _fraction((lengthwise if generator.random() < 0.5 else crosswise) / box.stripes)
        tone[phase < uniform(0.1, 0.5)] *= math.exp(generator.normal(0, 0.25))
    rows, columns = (math.ceil(CLUTTER_M * share / step_m) for share in (1, uniform(0.4, 1.5)))
    for row, column, gain in generator.random((generator.poisson(box.clutter * tone.size * step_m**2), 3)).tolist():
        tone[int(row * len(down)) :, int(column * len(right)) :][:rows, :columns] *= 0.3 + 1.6 * gain
    shown = (to_edge > 0) & (height >= canvas.height[window])
    for plane, values in (
        (canvas.parts, number),
        (canvas.height, height),
        (canvas.sunlit, sunlit),
        (canvas.tone, tone),
    ):
        np.copyto(plane[window], values, where=shown)


def _fraction(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return values - np.floor(values)  # many times as fast as %


def _noise(generator: Generator, side: int, cells: int) -> Bands:
    return cv2.resize(
        generator.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )


def _shift(by: complex, side: int) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """Where a square's pixels land when they are moved, and where they come from."""
    steps = (round(by.imag), round(by.real))
    landing, source = (tuple(slice(max(0, s * way), max(0, side + s * way)) for s in steps) for way in (1, -1))
    return landing, source


def _shadow_height(height: Bands, shadow: complex) -> Bands:
    """How high the shadows stand over each pixel. `shadow` is in pixels, and each round doubles its reach."""
    stands, drop, highest = height.copy(), 1 / abs(shadow), float(height.max())
    while drop < highest:
        landing, source = _shift(drop * shadow, len(height))
        np.maximum(stands[landing], stands[source] - drop, out=stands[landing])
        drop *= 2
    return stands


def _leant(canvas: Canvas, lean: complex, wall_sunlit: float) -> Canvas:
    seen = Canvas(canvas.step_m, canvas.parts.copy(), canvas.height, canvas.sunlit.copy(), canvas.tone.copy())
    reach = np.rint(canvas.height * (abs(lean) / canvas.step_m)).astype(np.int16)
    for pixels in range(1, int(reach.max()) + 1):
        landing, source = _shift(cmath.rect(pixels, cmath.phase(lean)), len(reach))
        wall, roof = reach[source] > pixels, reach[source] == pixels
        for plane, upright, of_wall in (
            (seen.parts, canvas.parts, WALL),
            (seen.sunlit, canvas.sunlit, wall_sunlit),
            (seen.tone, canvas.tone, 1),
        ):
            np.copyto(plane[landing], of_wall, where=wall)
            np.copyto(plane[landing], upright[source], where=roof)
    return seen
