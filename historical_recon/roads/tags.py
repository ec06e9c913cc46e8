"""What a line's attributes say it is: OpenStreetMap in its usual exports, and US Census codes."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..arrays import Flags, Integers

Columns = Mapping[str, Sequence[object]]  # by lower-case field name

ROAD_KINDS = frozenset(
    "motorway trunk primary secondary tertiary unclassified residential living_street service track pedestrian road "
    "motorway_link trunk_link primary_link secondary_link tertiary_link busway".split()
)
OTHER_KINDS = frozenset(
    "footway sidewalk crossing crosswalk path cycleway bridleway steps corridor elevator escalator platform bus_stop "
    "via_ferrata raceway proposed planned razed abandoned rest_area services "
    "rail railway light_rail subway tram narrow_gauge standard_gauge monorail funicular miniature_railway rack transit "
    "river stream canal drain ditch tidal_channel ferry aerialway cable_car chair_lift drag_lift gondola".split()
)
OTHER_CENSUS_CODES = re.compile(r"s17[12]0|s18[23]0|[chklpr]\d{4}")  # walks, stairs, trails; then all but roads
KIND_KEYS = ("highway", "fclass", "class", "railway", "waterway")
# On an OpenStreetMap line with no highway tag, any of these says what it is instead.
FEATURE_KEYS = frozenset(
    "railway waterway aerialway aeroway barrier man_made power natural boundary building landuse leisure amenity "
    "route public_transport historic place indoor golf admin_level building:part area:highway piste:type".split()
)
BUNDLE_FIELDS = ("other_tags", "all_tags", "tags")
BUNDLED_TAG = re.compile(r"""["']([\w:]+)["']\s*(?:=>|:)\s*["']([^"']*)["']""")  # hstore or JSON
TAG_FIELDS = frozenset({*KIND_KEYS, *FEATURE_KEYS, *BUNDLE_FIELDS, "mtfcc", "mtfcc_code", "bridge", "tunnel", "layer"})
UNSET = frozenset({"", "no", "n", "f", "false", "0", "none", "null"})


def read_tags(columns: Columns, count: int) -> tuple[Flags, Integers]:
    """For each line, whether it is no road, and its level: 0 on the ground, more on a bridge, less in a tunnel."""
    if not columns:
        return np.zeros(count, bool), np.zeros(count, int)
    rows = list(
        zip(*([None if value is None else str(value) for value in column] for column in columns.values()), strict=True)
    )
    tags = {row: dict(_tags(zip(columns, row, strict=True))) for row in set(rows)}
    from_osm = "other_tags" in columns or any(line.get("highway") in ROAD_KINDS for line in tags.values())
    meanings = {row: (_is_no_road(line, from_osm), _level(line)) for row, line in tags.items()}
    no_road, level = np.array([meanings[row] for row in rows], int).reshape(-1, 2).T
    return no_road.astype(bool), level


def _tags(fields: Iterator[tuple[str, str | None]]) -> Iterator[tuple[str, str]]:
    for name, text in fields:
        for key, value in BUNDLED_TAG.findall(text or "") if name in BUNDLE_FIELDS else [(name, text or "")]:
            if (word := value.strip().lower()) not in UNSET:
                yield key, word


def _is_no_road(tags: dict[str, str], from_osm: bool) -> bool:
    if OTHER_CENSUS_CODES.fullmatch(tags.get("mtfcc") or tags.get("mtfcc_code", "")):
        return True
    if from_osm and "highway" not in tags and not FEATURE_KEYS.isdisjoint(tags):
        return True
    kinds = re.findall(r"\w+", next((tags[key] for key in KIND_KEYS if key in tags), ""))  # a tram's street is a street
    return bool(kinds) and OTHER_KINDS.issuperset(kinds)


def _level(tags: dict[str, str]) -> int:
    if re.fullmatch(r"[+-]?\d{1,2}", layer := tags.get("layer", "")):
        return int(layer)
    return ("bridge" in tags) - (tags.get("tunnel", "building_passage") != "building_passage")
