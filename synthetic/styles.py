"""Ways to draw a sheet, after the kinds that archives hold."""

from dataclasses import dataclass
from typing import Literal

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Style:
    pixel_m: float
    road: Literal["cased", "single", "blocks"]
    road_m: float  # the symbol's width on the ground
    pen_px: float = 1.2
    displacement_m: float = 20
    paper: Colour = (236, 220, 178)
    ink: Colour = (45, 38, 32)
    road_fill: Colour | None = None
    block_fill: Colour | None = None
    relief: Literal["contours", "hachures", "none"] = "contours"
    parcels: bool = False
    grey: bool = False
    grain: float = 5


STYLES = {
    "topographic": Style(4, "cased", 22, displacement_m=30),
    "coarse": Style(8, "cased", 32, 1.0, 80),
    "black_and_white": Style(5, "cased", 24, displacement_m=50, grey=True),
    "hachured": Style(5, "single", 11, 1.4, 30, paper=(232, 230, 216), relief="hachures"),
    "red_roads": Style(3, "cased", 16, 1.0, 25, paper=(244, 240, 228), road_fill=(205, 85, 60)),
    "city_plan": Style(2, "blocks", 16, 1.0, 15, paper=(222, 212, 178), block_fill=(168, 152, 140), relief="none"),
    "hairline_plan": Style(
        1.2, "blocks", 11, 0.9, 5, (250, 250, 250), (140, 140, 140), relief="none", parcels=True, grey=True, grain=2
    ),
}
