"""The picture inside a plain border: unexposed film, a print's margin, or the scanner's bed around a sheet."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..geo.polygons import ring_mask
from ..geo.thumbnail import Grey
from ..setup.packages import require

BLACK, WHITE = 48, 207  # no border lies between
LEAST_FRAME = 400  # pixels: on less, a concrete road could pass for a light border
DIMMEST_HIGHLIGHTS = 170  # a dimmer picture is brightened to this, or its ground would pass for a border
LEAST_TOLERANCE, BORDER_TOLERANCE = 2, 10  # grey levels above a clean border, and above a grainy one
LEAST_DARK_RIM = 0.5
MOST_BLANK = 0.05  # of a picture is as light as its margin. More of a map is, and its blank ground counts
CLEAR_SHARE, CLEAR_FILM = 0.02, 16  # the least that a border covers, and its usual grey in a positive
# As shares of the image's side:
LETTERING = 0.025  # anything light that is narrower than this is writing on the border
DEEPEST_MARK = 0.04  # fiducial marks reach no further into the picture; dark ground does
FRINGE = 0.003  # the border fades into the picture over this
# A picture is large and nearly a rectangle. An island in a dark sea is not.
LEAST_AREA, LEAST_SQUARENESS, LEAST_PIECE = 0.4, 0.85, 0.01
RULED_WITHIN, CORNER = 0.012, 0.03  # of the side: the width of a straight edge, and how far a corner stands out
LEAST_RULED_SHARE, RULED_ENOUGH = 0.5, 1.5  # of the picture's edge on the border; or else in sides


class Rings(NamedTuple):
    """Open rings of pixel positions, or None where there is no such thing."""

    plain: Floats | None = None  # inside a collar or a dark border
    light: Floats | None = None  # inside a light border too. On a map that may be blank ground

    @property
    def innermost(self) -> Floats | None:
        return self.plain if self.light is None else self.light

    def scaled(self, factor: int) -> Rings:
        return Rings(*(None if ring is None else ring * factor for ring in self))


def inside_borders(grey: Grey, valid: Flags, was_negative: bool = False, dark_only: bool = False) -> Rings:
    if was_negative:
        return Rings(_inside_dark(_with_dark_border(grey, valid), valid))
    dark = _inside_dark(grey, valid)
    if dark_only:
        return Rings(dark)
    return Rings(dark, _inside_light(grey, valid if dark is None else valid & ring_mask(dark, valid.shape)))


def _inside_dark(grey: Grey, valid: Flags, is_ruled: bool = False) -> Floats | None:
    """A warp's black fill may lie around the film's own, lighter border."""
    outer = _inside_outermost(grey, valid, is_ruled)
    if outer is None:
        return None
    inside = valid & ring_mask(outer, valid.shape)
    inner = _inside_outermost(grey, inside) if np.median(grey[valid & ~inside]) == 0 else None
    return outer if inner is None else inner


def _inside_light(grey: Grey, valid: Flags) -> Floats | None:
    """A ragged edge would be that of a town on blank paper. A print's margin may lie around the film's border."""
    if valid.sum() < LEAST_FRAME**2:
        return None
    outer = _inside_dark(_with_dark_border(255 - grey, valid), valid, is_ruled=True)
    if outer is None:
        return None
    inside = valid & ring_mask(outer, valid.shape)
    margin = np.median(grey[valid & ~inside])
    if margin < WHITE or (grey[inside] >= margin - BORDER_TOLERANCE).mean() > MOST_BLANK:
        return None
    inner = _inside_outermost(grey, inside)
    return outer if inner is None else inner


def _with_dark_border(inverted: Grey, valid: Flags) -> Grey:
    """An inverted thumbnail as a positive's would be: fogged film is dark, and the fill that turned white is black."""
    regions = require("cv2").connectedComponents((inverted == 255).view(np.uint8))[1]
    on_rim = np.concatenate([regions[[0, -1]].ravel(), regions[:, [0, -1]].ravel()])
    fog = max(0, int(np.quantile(inverted[valid], CLEAR_SHARE)) - CLEAR_FILM)
    return np.where(np.isin(regions, on_rim[on_rim > 0]), 0, inverted.clip(fog) - fog).astype(np.uint8)


def _inside_outermost(grey: Grey, valid: Flags, is_ruled: bool = False) -> Floats | None:
    cv2 = require("cv2")
    side = np.sqrt(valid.sum())
    gain = max(1, DIMMEST_HIGHLIGHTS / max(1, np.quantile(grey[valid], 0.99)))
    grey, black = cv2.convertScaleAbs(grey, alpha=gain), BLACK * gain

    def shrunk(mask: Grey, share: float) -> Grey:
        kernel = np.ones((2 * max(1, round(share * side)) + 1,) * 2, np.uint8)
        return cv2.erode(mask, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0)

    shown = valid.view(np.uint8)
    rim = shown > shrunk(shown, 0)
    if (grey[rim] < black).mean() < LEAST_DARK_RIM:
        return None
    flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= BORDER_TOLERANCE / 2
    border = grey[(shown > shrunk(shown, LETTERING)) & flat & (grey < black)]  # dark ground has texture
    # A fogged border is dark only before it is brightened, so it must be flat all along.
    if len(border) < side or ((grey < BLACK) | (flat & (grey < black)))[rim].mean() < LEAST_DARK_RIM:
        return None
    light = (valid & ~_unexposed(grey, rim, border)).view(np.uint8)
    letter = np.ones((round(LETTERING * side) | 1,) * 2, np.uint8)
    light = cv2.morphologyEx(light, cv2.MORPH_OPEN, letter, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    outlines = cv2.findContours(light, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    pieces = [outline for outline in outlines if cv2.contourArea(outline) > LEAST_PIECE * side**2]
    if sum(map(cv2.contourArea, pieces)) < LEAST_AREA * side**2:
        return None
    hull = cv2.convexHull(np.concatenate(pieces))
    if cv2.contourArea(hull) < LEAST_SQUARENESS * np.prod(cv2.minAreaRect(hull)[1]):
        return None
    lit = cv2.drawContours(np.zeros_like(light), pieces, -1, 1, cv2.FILLED)
    edge = np.argwhere((lit > shrunk(lit, 0)) & (shrunk(shown, FRINGE) > 0))[:, ::-1]
    # Fill may be ragged, and so may the bed all round a torn sheet.
    may_be_ragged = not is_ruled and (np.median(border) == 0 or not lit[rim].any())
    if not may_be_ragged and _ruled_length(edge, hull, side) < min(LEAST_RULED_SHARE * len(edge), RULED_ENOUGH * side):
        return None
    picture = lit | shrunk(cv2.fillConvexPoly(np.zeros_like(light), hull, 1), DEEPEST_MARK)
    outlines = cv2.findContours(shrunk(picture, FRINGE), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.approxPolyDP(max(outlines, key=cv2.contourArea), 1, True)[:, 0] + 0.5)


def _ruled_length(edge: Integers, hull: Integers, side: float) -> int:
    """How many of the edge's pixels run straight along the hull's four longest sides. Few of a coast's do."""
    corners = require("cv2").approxPolyDP(hull, CORNER * side, True)[:, 0]
    steps = np.roll(corners, 1, axis=0) - corners
    length = 0
    for at in np.hypot(*steps.T).argsort()[-4:]:
        depths = np.sort((edge - corners[at]) @ (steps[at, ::-1] * [-1, 1] / np.hypot(*steps[at])))
        depths = depths[np.abs(depths) < DEEPEST_MARK * side]
        length += (np.searchsorted(depths, depths + RULED_WITHIN * side) - np.arange(len(depths))).max(initial=0)
    return int(length)


def _unexposed(grey: Grey, rim: Flags, border: Grey) -> Flags:
    """As dark as the sample of the border, and joined to the rim. The shadows in a vignetted corner are only dark."""
    cv2 = require("cv2")
    usual, high = np.quantile(border, (0.6, 0.8))
    dark = cv2.medianBlur(grey, 3) <= usual + np.clip(3 * (high - usual), LEAST_TOLERANCE, BORDER_TOLERANCE)
    regions = cv2.connectedComponents(dark.view(np.uint8), connectivity=4)[1]
    return np.isin(regions, regions[rim & dark])
