"""Roads as people have them."""

import json

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

from historical_recon.geo.crs import Reprojector
from historical_recon.plugin.inputs import wkt_of
from historical_recon.roads.tags import read_tags
from synthetic.files import EPSG, ORIGIN

from .encodings import reprojected
from .helpers import OFF_RULE, ON_RULE, RULED_SCORE, memory_layer, refusal, ruled_sheet, run


@pytest.fixture
def ruled(tmp_path):
    return {"MAPS": [ruled_sheet(tmp_path / "ruled.tif")], "METHOD": "paper"}


def degrees(points):
    utm, wgs84 = (wkt_of(QgsCoordinateReferenceSystem(code)) for code in (f"EPSG:{EPSG}", "EPSG:4326"))
    return Reprojector().move(ORIGIN + points, utm, wgs84).tolist()


@pytest.mark.parametrize(
    ("kind", "wkt", "score"),
    [
        ("LineStringZ", "LineStringZ(100 500 1, 400 500 900)", RULED_SCORE),
        ("LineStringM", "LineStringM(100 500 1, 400 500 2)", RULED_SCORE),
        ("LineStringZM", "LineStringZM(100 500 1 5, 400 500 2 6)", RULED_SCORE),
        ("LineString", "LineString(100 500, 100 500, 250 500, 250 500, 400 500, 400 500)", RULED_SCORE),
        ("LineString", "LineString(100 500, 101 500)", RULED_SCORE),
        ("LineString", "LineString(-5000 500, 400 500)", RULED_SCORE),
        ("MultiLineString", "MultiLineString((100 500, 400 500), (100 200, 200 200))", RULED_SCORE * 3 / 4),
        ("MultiLineStringZ", "MultiLineStringZ((9 9 0, 9 9 0), (100 500 0, 400 500 0))", RULED_SCORE),
        ("CompoundCurve", "CompoundCurve(CircularString(100 500, 250 501, 400 500))", RULED_SCORE),
        ("MultiCurve", "MultiCurve(CircularString(100 500, 250 501, 400 500))", RULED_SCORE),
    ],
)
def test_geometries_are_scored_and_kept(ruled, tmp_path, kind, wkt, score):
    roads = memory_layer([wkt], kind)
    result = run("scoreroads", ROADS=roads, **ruled, OUTPUT=tmp_path / "out.gpkg")
    assert result["score"] == [score]
    assert result.features()[0].geometry().asWkt() == next(roads.getFeatures()).geometry().asWkt()


@pytest.mark.parametrize("split", [False, True])
def test_empty_lines_stay_and_say_why(ruled, split):
    roads = memory_layer([None, "LineString EMPTY", "LineString(5 5, 5 5)", "LineString(5 5)", ON_RULE, OFF_RULE])
    result = run("reconstructroads", ROADS=roads, **ruled, SPLIT=split)
    assert result["historical"] == [None] * 4 + [1, 0]
    assert result["status"] == ["no geometry"] * 4 + [None] * 2


def test_the_papers_parameters(ruled):
    roads = memory_layer([ON_RULE])
    result = run(
        "scoreroads", ROADS=roads, **ruled, SPACING=50, LENGTH=40, SAMPLES=8, AXIAL_HEIGHT=5, CROSS_SECTIONS="memory:"
    )
    assert result["score"] == [RULED_SCORE / 4]
    sections = result.features("CROSS_SECTIONS")
    assert [section.geometry().length() for section in sections] == pytest.approx([40] * 6, rel=0.005)
    assert {(section["road"], section["sheet"]) for section in sections} == {(1, "ruled")}
    assert "from 0.5 to 10000" in refusal("scoreroads", ROADS=roads, **ruled, SPACING=0.001)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2154", "+proj=aeqd +lat_0=36 +lon_0=2 +units=us-ft"])
def test_scores_and_kilometres_do_not_depend_on_the_crs(paper, tmp_path, crs):
    plain = run("reconstructroads", **paper)
    other = run("reconstructroads", **{**paper, "ROADS": reprojected(paper["ROADS"], tmp_path / "roads.gpkg", crs)})
    assert np.isclose(other.numbers("score"), plain.numbers("score"), equal_nan=True).mean() > 0.99
    grid_km = sum(feature.geometry().length() for feature in plain.features()) / 1000
    total = sum(other.results[name] for name in ("HISTORICAL_KM", "LATER_KM", "UNKNOWN_KM"))
    assert total == pytest.approx(grid_km / 0.99972, rel=2e-4)  # UTM's scale, 100 km from its meridian
    assert f"Historical: {other.results['HISTORICAL_KM']:.1f} km" in other.log and "Uncovered:" in other.log


@pytest.mark.parametrize("backwards", [False, True])
def test_the_projects_datum_transformation_is_used(ruled, tmp_path, backwards):
    gdal.VectorTranslate(str(tmp_path / "r.gpkg"), json.dumps(geojson({}, [[100, 200], [400, 200]]))).Close()
    wgs84, utm = QgsCoordinateReferenceSystem("EPSG:4326"), QgsCoordinateReferenceSystem(f"EPSG:{EPSG}")
    steps = ["+proj=unitconvert +xy_in=deg +xy_out=rad", "+proj=utm +zone=31 +ellps=WGS84", "+proj=affine +yoff=300"]
    steps = [f"+inv {step}" for step in steps[::-1]] if backwards else steps
    context = QgsProcessingContext()
    transformations = context.transformContext()
    pair = (utm, wgs84) if backwards else (wgs84, utm)
    transformations.addCoordinateOperation(*pair, " +step ".join(["+proj=pipeline", *steps]))
    context.setTransformContext(transformations)
    assert run("scoreroads", ROADS=tmp_path / "r.gpkg", **ruled)["score"] == [0]
    assert run("scoreroads", context=context, ROADS=tmp_path / "r.gpkg", **ruled)["score"] == [RULED_SCORE]


def test_selected_features_only(ruled):
    roads, context = memory_layer([OFF_RULE, ON_RULE]), QgsProcessingContext()
    QgsProject.instance().addMapLayer(roads)
    context.setProject(QgsProject.instance())
    roads.selectByIds([2])
    selection = QgsProcessingFeatureSourceDefinition(roads.id(), selectedFeaturesOnly=True)
    assert run("scoreroads", context=context, ROADS=selection, **ruled)["score"] == [RULED_SCORE]


def geojson(properties, points):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "LineString", "coordinates": degrees(points)},
    }


WAYS = [
    ({"highway": "primary", "name": "High Street"}, [(100, 500), (300, 500), (500, 500), (700, 500), (900, 500)]),
    ({"highway": "residential"}, [(300, 500), (300, 300)]),
    ({"highway": "motorway", "bridge": "yes", "layer": "1"}, [(600, 300), (600, 700)]),
    ({"highway": "footway", "footway": "sidewalk"}, [(500, 500), (500, 600)]),
    ({"railway": "rail"}, [(700, 400), (700, 500), (700, 600)]),
    ({"waterway": "stream"}, [(100, 100), (400, 100)]),
    ({"power": "line"}, [(100, 800), (500, 800)]),
]


def save_osm(path):
    points = sorted({point for _, way in WAYS for point in way})
    text = [f'<node id="{n}" lon="{x}" lat="{y}"/>' for n, (x, y) in enumerate(degrees(points), 1)]
    for number, (tags, way) in enumerate(WAYS, 1):
        text += [f'<way id="{number}">', *(f'<nd ref="{points.index(point) + 1}"/>' for point in way)]
        text += [*(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()), "</way>"]
    path.write_text("\n".join(['<?xml version="1.0"?>', '<osm version="0.6">', *text, "</osm>"]))


def save_overpass(path):
    stop = {"type": "Feature", "properties": {}, "geometry": {"type": "Point", "coordinates": degrees([[5, 5]])[0]}}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [stop, *(geojson(*way) for way in WAYS)]}))


@pytest.mark.parametrize(("name", "save"), [("map.osm", save_osm), ("export.geojson", save_overpass)])
def test_a_raw_openstreetmap_download(ruled, tmp_path, name, save):
    save(tmp_path / name)
    result = run("reconstructroads", ROADS=tmp_path / name, **ruled, SPLIT=True, OUTPUT=tmp_path / "out.gpkg")
    assert result["name"][:3] == ["High Street", "High Street", None]
    assert result["historical"] == [1, 1, 0, 0] + [None] * 4
    assert result["status"][4:] == ["not a road"] * 4
    assert "no roads: 1.0 km in 4 segments" in result.log
    assert None not in run("scoreroads", ROADS=tmp_path / name, **ruled, ROADS_ONLY=False)["score"]


@pytest.mark.parametrize(
    ("columns", "left_out"),
    [
        ({"highway": ["Residential", "steps ", None], "railway": ["tram", None, "rail"]}, [False, True, True]),
        ({"highway": ["I-87", None, "N"], "route": ["87", "9", None]}, [False, False, False]),
        ({"highway": ["service", None], "barrier": ["no", None]}, [False, False]),
        ({"highway": ["footway;path", "['steps', 'footway']", "footway;service"]}, [True, True, False]),
        ({"fclass": ["track_grade2", "cycleway", "river"]}, [False, True, True]),
        ({"class": ["minor", "rail", 3]}, [False, True, False]),
        ({"mtfcc": ["S1400", "R1011", "S1710", "H3010"]}, [False, True, True, True]),
        ({"tags": ['{"highway": "service"}', {"natural": "cliff"}]}, [False, True]),
    ],
)
def test_tags(columns, left_out):
    assert read_tags(columns, len(left_out))[0].tolist() == left_out


def lengths_after_split(ruled, geometries, kind="LineString", **columns):
    result = run("scoreroads", ROADS=memory_layer(geometries, kind, **columns), **ruled, SPLIT=True)
    return [round(feature.geometry().length()) for feature in result.features()]


def test_splitting(ruled):
    across, down = "LineString(100 500, 200 500, 400 500)", "LineString(200 450, 200 500, 200 700)"
    halves = ["LineString(200 450, 200 500)", "LineString(200 500, 200 700)"]
    assert lengths_after_split(ruled, [across, down]) == [100, 200, 50, 200]
    assert lengths_after_split(ruled, [across, down], bridge=["F", "T"]) == [300, 250]
    assert lengths_after_split(ruled, [across, down], tunnel=[None, "yes"]) == [300, 250]
    assert lengths_after_split(ruled, [across, *halves], bridge=["yes", None, None]) == [300, 50, 200]
    assert lengths_after_split(ruled, [across, halves[0]], bridge=[None, "yes"]) == [100, 200, 50]
    assert lengths_after_split(ruled, [across, "LineString(400 500, 200 500, 100 500)"]) == [300, 300]
    assert lengths_after_split(ruled, [ON_RULE, down]) == [300, 250]
    assert lengths_after_split(ruled, [ON_RULE, *halves]) == [100, 200, 50, 200]
    assert lengths_after_split(ruled, ["LineString(100 500, 200 500, 200 500, 400 500)"]) == [300]
    assert lengths_after_split(ruled, ["MultiLineString((9 500, 400 500), (9 9, 59 9))"], "MultiLineString") == [
        391,
        50,
    ]


def test_split_pieces_keep_heights_and_keys(ruled, tmp_path):
    lines = ["LineStringZM(100 500 0 0, 400 500 30 3)", "LineStringZM(200 500 0 0, 200 700 0 0)"]
    roads = memory_layer(lines, "LineStringZM", fid=[7, 8])
    result = run("scoreroads", ROADS=roads, **ruled, SPLIT=True, OUTPUT=tmp_path / "out.gpkg")
    assert result["fid"] == [7, 7, 8]
    cut = result.features()[1].geometry().vertexAt(0)
    assert (cut.z(), cut.m()) == pytest.approx((10, 1))


def test_unsplit_streets_are_pointed_out(ruled):
    roads = memory_layer(["LineString(100 500, 200 500, 400 500)", "LineString(200 500, 200 700)"])
    assert "1 lines run through junctions" in run("scoreroads", ROADS=roads, **ruled).log
    dissolved = memory_layer(["MultiLineString((100 500, 400 500), (100 200, 400 200))"], "MultiLineString")
    assert "(SPLIT)" in run("scoreroads", ROADS=dissolved, **ruled).log


def test_unusable_layers_are_named(ruled):
    polygons = memory_layer(["Polygon((0 0, 9 0, 9 9, 0 0))"], "Polygon")
    no_crs, wrong_crs = memory_layer([ON_RULE]), memory_layer([ON_RULE], crs="EPSG:4326")
    no_crs.setCrs(QgsCoordinateReferenceSystem())
    for roads, words in (
        (polygons, "'streets' holds polygons"),
        (no_crs, "'streets' has no CRS"),
        (wrong_crs, "impossible in its CRS"),
        (memory_layer([]), "has no lines"),
        (memory_layer([ON_RULE], railway=["rail"]), "it is no road"),
        ("gone.shp", "'gone.shp' was not found"),
    ):
        assert words in refusal("scoreroads", ROADS=roads, **ruled)


def test_a_truncated_road_file_is_named(paper, tmp_path):
    cut = tmp_path / "cut.shp"
    gdal.VectorTranslate(str(cut), paper["ROADS"]).Close()
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    assert QgsVectorLayer(str(cut)).isValid()
    assert "'cut.shp' cannot be read to its end" in refusal("scoreroads", **{**paper, "ROADS": cut})


def test_repeated_runs_in_degrees_agree(paper, tmp_path):
    """Each run has new threads, which must not meet the transformations of those that have ended."""
    roads = reprojected(paper["ROADS"], tmp_path / "roads.gpkg", "EPSG:4326")
    first, *others = (run("scoreroads", **{**paper, "ROADS": roads})["score"] for _ in range(6))
    assert all(scores == first for scores in others)
