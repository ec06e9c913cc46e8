"""A sheet's neatline: four ruled lines that end where they meet, with nearly blank paper all around them.

Grid lines run on past their crossings, and a walled town has a map around it, so neither passes.
Lengths are in the thumbnail's pixels.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Flags, Floats
from ..geo.thumbnail import Grey
from ..setup.packages import require

WIDEST_LINE = 11
FAINTEST_INK = 5  # grey levels below the paper
CHUNK = 24  # a line is followed in pieces this long
STEEPEST = 0.06  # 3.4 degrees askew
WIDEST_COLLAR = 0.33  # of the sheet
LINES_PER_SIDE = 8
LEAST_RULED = 0.85  # of a side's length
OVERSHOOT = np.arange(4, 28)  # how far past a corner a line is looked for
WIDEST_FRAME, FRAME_UNEVENNESS = 0.04, 3
MOST_INKED_MARGIN = 0.4
MOST_STROKES_ACROSS = 2
VERTICES_PER_SIDE = 8
SETTLING_PIECES = 96


@dataclass(frozen=True, eq=False)
class _Rule:
    """A nearly straight line, along the rows or (`upright`) along the columns."""

    curve: Floats  # polynomial: the position across, from the position along
    upright: bool
    inked: Flags  # at each pixel along
    depth: float  # from its own edge of the sheet

    def across(self, along: Floats | float) -> Floats:
        return np.asarray(np.polyval(self.curve, along))


def inside_collar(grey: Grey, valid: Flags) -> Floats | None:
    cv2 = require("cv2")
    grey, valid, to_raster = _straightened(grey, valid)
    grey = np.where(valid, grey, np.uint8(0))  # black never reads as a line, however thin its neighbour
    level, upright = (_line_ink(image) for image in (grey, np.ascontiguousarray(grey.T)))
    sides = []
    for is_upright, far in product((False, True), repeat=2):
        sides.append(_rules(upright if is_upright else level, is_upright, far))
        if not sides[-1]:
            return None
    frames = _closed_frames(*sides)
    if not frames:
        return None
    outer = min(frames, key=lambda frame: sum(rule.depth for rule in frame))
    if not _is_collar(_ring(outer), cv2.max(level, upright.T), grey):
        return None
    inner = max(
        (frame for frame in frames if _is_inner_frame(frame, outer, WIDEST_FRAME * max(grey.shape))),
        key=lambda frame: sum(rule.depth for rule in frame),
    )
    return np.asarray(_ring(inner) @ to_raster[:, :2].T + to_raster[:, 2] + 0.5)


def settle_on_line(ring: Floats, grey: Grey, reach: int) -> Floats:
    """Move the ring of `inside_collar` onto the outermost line within `reach` pixels, in a sharper image."""
    cv2 = require("cv2")
    moved, offsets = ring.copy(), np.arange(-reach, reach + 0.1, 0.5)
    places = np.linspace(0, 1, VERTICES_PER_SIDE + 1)
    along = (np.arange(SETTLING_PIECES * CHUNK) + 0.5) / (SETTLING_PIECES * CHUNK)
    for first in range(0, len(ring), VERTICES_PER_SIDE):
        vertices = np.arange(first, first + len(places)) % len(ring)
        chord = ring[vertices[-1]] - ring[first]
        normal = chord[::-1] * [-1, 1] / np.hypot(*chord)
        line = np.column_stack([np.interp(along, places, axis) for axis in ring[vertices].T])
        samples = (line + offsets[:, None, None] * normal - 0.5).astype(np.float32)
        strip = cv2.remap(grey, samples, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        profiles = strip.reshape(len(offsets), SETTLING_PIECES, CHUNK).mean(axis=2)
        dark = profiles <= profiles.min(axis=0) + np.ptp(profiles, axis=0) / 2
        found = offsets[(dark & (profiles <= np.roll(profiles, -1, axis=0))).argmax(axis=0)]
        around = np.lib.stride_tricks.sliding_window_view(found, 5)[np.round(places * (len(found) - 5)).astype(int)]
        moved[vertices] += np.median(around, axis=1)[:, None] * normal
    return moved


def _straightened(grey: Grey, valid: Flags) -> tuple[Grey, Flags, Floats]:
    """A warped sheet lies at any angle in its nodata. Also gives the affine map back to the raster."""
    cv2 = require("cv2")
    if valid.all():
        return grey, valid, np.eye(2, 3)
    outlines = cv2.findContours(valid.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    centre, (width, height), degrees = cv2.minAreaRect(np.concatenate(outlines))
    if abs((degrees + 45) % 90 - 45) < 1 and width * height > 0.9 * valid.size:
        return grey, valid, np.eye(2, 3)
    size, turn = (int(width) + 1, int(height) + 1), cv2.getRotationMatrix2D((0, 0), -degrees, 1)[:, :2]
    to_raster = np.column_stack([turn, centre - turn @ size / 2])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    grey, shown = (cv2.warpAffine(image, to_raster, size, flags=flags) for image in (grey, valid * np.uint8(255)))
    return grey, shown == 255, to_raster


def _line_ink(grey: Grey) -> Grey:
    """How much darker each pixel is than the paper both above and below it."""
    cv2 = require("cv2")
    return cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((WIDEST_LINE, 1), np.uint8))


def _rules(ink: Grey, upright: bool, far: bool) -> list[_Rule]:
    """The longest lines near the first or the `far` rows."""
    cv2 = require("cv2")
    rows, chunks = int(WIDEST_COLLAR * len(ink)), ink.shape[1] // CHUNK
    if chunks < 4 or rows < WIDEST_LINE:
        return []
    band = np.ascontiguousarray((ink[::-1] if far else ink)[:rows])
    near_ink = cv2.dilate(band, np.ones((3, 1), np.uint8))
    grain = np.quantile(np.median(near_ink[:, ::8], axis=1), 0.15)  # of the blankest rows
    near_ink = near_ink >= FAINTEST_INK + grain

    def by_chunk(image: Grey) -> Floats:
        return cv2.resize(image[:, : chunks * CHUNK].astype(np.float32), (chunks, rows), interpolation=cv2.INTER_AREA)

    strength = by_chunk(band)
    # Darker than the rows beside it, or every row of dense hachures would count as a line.
    ridge = cv2.morphologyEx(strength, cv2.MORPH_TOPHAT, np.ones((WIDEST_LINE, 1), np.uint8))
    ruled = (by_chunk(near_ink.view(np.uint8)) > 0.8) & (cv2.dilate(ridge, np.ones((3, 1))) > FAINTEST_INK / 2)
    votes = ruled * (1 + 0.2 * np.minimum(ridge / (8 * FAINTEST_INK), 1))
    middles = (np.arange(chunks) + 0.5) * CHUNK - 0.5
    slopes = np.arange(-STEEPEST, STEEPEST, 1.5 / ink.shape[1])
    shifts = np.round(slopes[:, None] * (middles - middles.mean())).astype(int)
    reach = int(np.abs(shifts).max())
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(votes.T, ((0, 0), (reach, reach))), rows, axis=1)
    totals = shifted[np.arange(chunks), shifts + reach].mean(axis=1)
    best, found = totals.max(axis=0), []
    peaks = np.flatnonzero((best == cv2.dilate(best[:, None], np.ones((5, 1)))[:, 0]) & (best > 1 - 2 * WIDEST_COLLAR))
    for row in peaks[np.diff(peaks, prepend=-9) > 2][:LINES_PER_SIDE]:
        curve = _follow(strength, ruled, middles, row + shifts[totals[:, row].argmax()])
        if curve is not None:
            along = np.arange(ink.shape[1])
            inked = near_ink[np.round(np.polyval(curve, along)).astype(int).clip(0, rows - 1), along]
            found.append(_Rule(np.polysub([len(ink) - 1], curve) if far else curve, upright, inked, float(row)))
    return found


def _follow(strength: Floats, ruled: Flags, middles: Floats, guess: Floats) -> Floats | None:
    """A parabola through the line's centre, since parallels bend and paper shrinks."""
    chunk = np.arange(len(middles))
    for _ in range(2):
        rows = (np.round(guess).astype(int) + np.arange(-2, 3)[:, None]).clip(0, len(strength) - 1)
        weights = (strength[rows, chunk] - strength[rows, chunk].max(axis=0) / 3).clip(1e-6)
        centres = (weights * rows).sum(axis=0) / weights.sum(axis=0)
        kept = ruled[np.round(centres).astype(int), chunk]
        if kept.sum() < 4:
            return None
        curve = _robust_parabola(middles[kept], centres[kept])
        guess = np.polyval(curve, middles)
    return curve


def _robust_parabola(along: Floats, across: Floats) -> Floats:
    trust = np.ones(len(along))
    for _ in range(4):
        curve = np.polyfit(along, across, 2, w=trust)
        trust = 1 / np.hypot(0.3, np.polyval(curve, along) - across)
    return curve


def _corner(level: _Rule, upright: _Rule) -> tuple[float, float]:
    x = y = len(upright.inked) / 2
    for _ in range(3):
        x = float(upright.across(y))
        y = float(level.across(x))
    return x, y


def _closed_frames(
    tops: list[_Rule], bottoms: list[_Rule], lefts: list[_Rule], rights: list[_Rule]
) -> list[tuple[_Rule, ...]]:
    corners = {(level, upright): _corner(level, upright) for level in tops + bottoms for upright in lefts + rights}

    def spans(rules: list[_Rule], starts: list[_Rule], ends: list[_Rule]) -> set[tuple[_Rule, ...]]:
        def at(rule: _Rule, other: _Rule) -> int:
            return round(corners[other, rule][1] if rule.upright else corners[rule, other][0])

        trios = product(rules, starts, ends)
        return {(rule, a, b) for rule, a, b in trios if _runs_between(rule.inked, at(rule, a), at(rule, b))}

    sides = spans(tops + bottoms, lefts, rights) | spans(lefts + rights, tops, bottoms)
    return [
        (top, right, bottom, left)
        for top, bottom, left, right in product(tops, bottoms, lefts, rights)
        if {(top, left, right), (bottom, left, right), (left, top, bottom), (right, top, bottom)} <= sides
    ]


def _runs_between(inked: Flags, start: int, end: int) -> bool:
    """Ruled from corner to corner, and no further."""
    if not 0 <= start < end < len(inked) or inked[start:end].mean() < LEAST_RULED:
        return False
    beyond = [places[(places >= 0) & (places < len(inked))] for places in (start - OVERSHOOT, end + OVERSHOOT)]
    return all(len(places) > 1 and inked[places].mean() < LEAST_RULED for places in beyond)


def _is_inner_frame(frame: tuple[_Rule, ...], outer: tuple[_Rule, ...], widest: float) -> bool:
    """A double frame is equally wide on all sides. A grid line that happens to lie near one side is not."""
    gaps = [rule.depth - other.depth for rule, other in zip(frame, outer, strict=True)]
    return frame is outer or (min(gaps) > 0 and max(gaps) < widest and np.ptp(gaps) <= FRAME_UNEVENNESS)


def _ring(frame: tuple[_Rule, ...]) -> Floats:
    top, right, bottom, left = frame
    corners = np.array([_corner(top, left), _corner(top, right), _corner(bottom, right), _corner(bottom, left)])
    sides = []
    for rule, start, end in zip(frame, corners, np.roll(corners, -1, axis=0), strict=True):
        side = np.linspace(start, end, VERTICES_PER_SIDE, endpoint=False)
        side[:, int(not rule.upright)] = rule.across(side[:, int(rule.upright)])
        sides.append(side)
    return np.concatenate(sides)


def _is_collar(ring: Floats, ink: Grey, grey: Grey) -> bool:
    """Lettering leaves most of a margin blank, and does not run from the frame to the paper's edge."""
    cv2 = require("cv2")

    def grown(mask: Grey | Flags, pixels: int) -> Flags:
        kernel = np.ones((2 * pixels + 1,) * 2, np.uint8)
        return cv2.dilate(mask.view(np.uint8), kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0) > 0

    inside = cv2.fillPoly(np.zeros_like(ink), [np.round(ring).astype(np.int32)], 1)
    framed = grown(inside, WIDEST_LINE // 2)
    beside = grown(framed, 3) & ~framed
    if not beside.any():
        return False
    backdrop = (
        cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((WIDEST_LINE,) * 2, np.uint8)) < np.median(grey[beside]) / 2
    )
    backdrop[[0, -1]] = backdrop[:, [0, -1]] = True
    margin = ~framed & ~grown(backdrop, 2)
    if not margin.any():
        return False
    # The paper's grain is no ink.
    marks = (ink > 2 * (FAINTEST_INK + min(float(np.median(ink[margin])), 2 * FAINTEST_INK))) & margin
    if grown(marks, 2)[margin].mean() > MOST_INKED_MARGIN:
        return False
    strokes = cv2.connectedComponents(grown(marks, 1).view(np.uint8))[1]
    across = np.intersect1d(strokes[beside & marks], strokes[grown(backdrop, 4) & marks])
    return len(across) <= MOST_STROKES_ACROSS
