"""Control point files as people save them."""

import json

import numpy as np
import pytest
from osgeo import gdal
from PIL import Image, ImageOps

from historical_recon.errors import InputError
from historical_recon.geo.crs import epsg_wkt, same_crs
from historical_recon.geo.raster import RasterSource, Scan
from historical_recon.georeference.point_files import read_point_file
from historical_recon.georeference.scan_positions import locate
from synthetic.scans import save_scan

from .helpers import SHARED, needs_shared

PIXELS = np.array([[10.5, 20.25], [380.5, 30.5], [370.25, 280.5], [25.5, 270.5]])
GROUND = PIXELS * [0.001, -0.001] + [2.5, 48.5]
GCPS = SHARED / "data" / "gcps"


def table(header, form, source=PIXELS):
    rows = [
        form.format(u=u, v=v, x=x, y=y, n=n + 1) for n, ((u, v), (x, y)) in enumerate(zip(source, GROUND, strict=True))
    ]
    return "\n".join([header, *rows]) + "\n"


def annotation(image="sheet.jpg", size=(400, 300), key="resourceCoords"):
    features = [
        {"properties": {key: list(pixel * size / [400, 300])}, "geometry": {"coordinates": list(place)}}
        for pixel, place in zip(PIXELS, GROUND, strict=True)
    ]
    source = {"id": f"https://example.org/iiif/{image}", "width": size[0], "height": size[1]}
    return {"target": {"source": source}, "body": {"features": features}}


CSV = table("x,y,lon,lat", "{u},{v},{x},{y}")
QGIS = table("mapX,mapY,sourceX,sourceY,enable,dX,dY,residual", "{x},{y},{u},-{v},1,0,0,0")
SAME_POINTS = {
    "new.points": f"#CRS: {epsg_wkt(4326)}\n{QGIS}",
    "empty crs.points": f"#CRS: \n{QGIS}",
    "old.points": table("mapX\tmapY\tpixelX\tpixelY", "{x}\t{y}\t{u}\t-{v}"),
    "disabled.points": QGIS + "9,9,9,-9,0,0,0,0\n",
    "plain.csv": CSV,
    "french.csv": "\N{BYTE ORDER MARK}" + CSV.upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n\r\n"),
    "three decimals.csv": table("col;row;x;y", "{u:.3f};{v:.3f};{x:.6f};{y:.6f}").replace(".", ","),
    "titled.csv": f"Points of the sheet, 1902\n,,,\n{CSV},,,\n",
    "unicode.txt": CSV.replace(",", "\t").encode("utf-16"),
    "latin.csv": table("name,Lat,Long,Pixel X,Pixel Y", '"Église, tour",{y},{x},{u},{v}').encode("cp1252"),
    "named.tsv": table("X\tY\tcol\trow", "{x}\t{y}\t{u}\t{v}"),
    "warper.csv": table("filename,x,y,lat,lon", "sheet.jpg,{u},{v},{y},{x}") + "other.jpg,1,1,1,1\n",
    "links.txt": table("", "{u}\t-{v}\t{x}\t{y}"),
    "spaced links.txt": table("", "  {n}  {u}  -{v}  {x}  {y}  0.5"),
    "link table.csv": table("Link,X Source,Y Source,X Map,Y Map,Residual", "{n},{u},-{v},{x},{y},0"),
    "allmaps.json": json.dumps(annotation()),
    "larger original.json": json.dumps(annotation(size=(1600, 1200), key="pixelCoords")),
    "first form.json": json.dumps(
        annotation(size=(800, 600), key="pixelCoords")
        | {"target": {"source": "sheet.jpg", "selector": {"value": '<svg width="800" height="600"><polygon/></svg>'}}}
    ),
    "atlas.json": json.dumps({"items": [annotation("other.jpg", (9, 9)), annotation()]}),
}


def read(folder, name, content, geotransform=None, units="auto"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    if not (folder / "sheet.tif").exists():
        save_scan(folder / "sheet.tif", np.zeros((300, 400), np.uint8), geotransform)
    return locate(read_point_file(folder / name, "sheet.tif"), Scan(RasterSource(str(folder / "sheet.tif"))), units)


@pytest.mark.parametrize("name", SAME_POINTS)
def test_every_form_gives_the_same_points(tmp_path, name):
    points = read(tmp_path, name, SAME_POINTS[name])
    assert points.source == pytest.approx(PIXELS) and points.ground == pytest.approx(GROUND)
    assert points.rows.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "x;y;lon;lat\n1.250;30;2,5;48,5", "may mark thousands"),
        ("a.txt", "1\t-2\t3\t4\n5\t-6\tn/a\t8", "missing from row 2"),
        ("a.csv", CSV.partition("\n")[2], "no header"),
        ("a.csv", "x,y,lon,lat\n", "holds no control points"),
        ("a.csv", CSV.replace(".", ","), "row 1 has more values"),
        ("a.csv", CSV.replace("380.5", ""), "missing from row 2"),
        ("a.csv", CSV.replace("380.5", "38O"), "row 2 holds '38O'"),
        ("a.csv", CSV.replace("lat", "lat,x"), "two columns named 'x'"),
        ("a.csv", table("mapid,x,y,lon,lat", "{n},{u},{v},{x},{y}"), "4 maps"),
        ("a.csv", table("x,y,lon,lat", "{u},{v},{x},{y}", PIXELS * 10), "another image"),
        ("a.csv", table("x,y,lon,lat", "{u},{v},{x},{y}", PIXELS / 400), "other units"),
        ("a.points", f"#CRS: PROJCRS[cut\n{QGIS}", "first line"),
        ("a.json", json.dumps(annotation())[:-9], "not whole JSON"),
        ("a.json", '{"type": "Manifest"}', "not a Georeference Annotation"),
        ("a.json", json.dumps(annotation(size=(400, 400))), "400 by 400"),
        ("a.json", json.dumps({"items": [annotation("a.jpg"), annotation("b.jpg")]}), r"2 maps \(a.jpg, b.jpg\)"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, content)


def in_map_units(source):
    return table("mapX,mapY,sourceX,sourceY", "{x},{y},{u},{v}", source)


def test_a_placed_scans_points_may_be_in_pixels_or_in_its_map_units(tmp_path):
    for content in (QGIS, in_map_units(PIXELS * [2, -2] + [5000, 9000])):
        assert read(tmp_path, "a.points", content, (5000, 2, 0, 9000, 0, -2)).source == pytest.approx(PIXELS)


def test_two_possible_readings_are_not_guessed_between(tmp_path):
    content, turned = in_map_units(PIXELS * [2, -2] + [5000, 9000]), (5000, 2, 0.02, 9000, 0.02, -2)
    with pytest.raises(InputError, match=r"more than one way \(map, map_unrotated\)"):
        read(tmp_path, "a.points", content, turned)
    assert read(tmp_path, "a.points", content, turned, "map_unrotated").source == pytest.approx(PIXELS)


def located(folder, scan, pixels, units="auto"):
    rows = [f"{u},{v},{x},{y}" for (u, v), (x, y) in zip(pixels, GROUND, strict=False)]
    (folder / "a.csv").write_text("\n".join(["col,row,lon,lat", *rows]))
    return locate(read_point_file(folder / "a.csv", scan.name), Scan(RasterSource(str(scan))), units).source


@pytest.mark.parametrize("down", [1, -1])
def test_points_mostly_on_the_top_edge(tmp_path, down):
    scan, corners = save_scan(tmp_path / "a.tif", np.zeros((300, 400), np.uint8)), [[0, 0], [400, 0], [0, 300]]
    assert located(tmp_path, scan, np.multiply(corners, [1, down])).tolist() == corners


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_jpeg_that_viewers_turn(tmp_path, orientation):
    stored, scan = np.array([[40, 30], [250, 60], [90, 200], [280, 270]]), tmp_path / "a.jpg"
    dots, exif = np.zeros((300, 400), np.uint8), Image.Exif()
    dots[stored[:, 1], stored[:, 0]], exif[0x112] = (60, 120, 180, 240), orientation
    Image.fromarray(dots).save(scan, exif=exif, quality=100)
    viewed = np.asarray(ImageOps.exif_transpose(Image.open(scan))).astype(int)
    seen = np.array([np.argwhere(abs(viewed - grey) < 9)[0, ::-1] for grey in (60, 120, 180, 240)]) + 0.5
    assert located(tmp_path, scan, seen, "viewer") == pytest.approx(stored + 0.5)
    assert located(tmp_path, scan, stored, "pixels") == pytest.approx(stored)
    assert located(tmp_path, scan, stored * [1, -1]) == pytest.approx(stored)  # as QGIS has them
    with pytest.raises(InputError, match="EXIF"):
        located(tmp_path, scan, stored)

    notes = annotation(size=(2 * viewed.shape[1], 2 * viewed.shape[0]))
    for feature, pixel in zip(notes["body"]["features"], seen, strict=False):
        feature["properties"]["resourceCoords"] = list(2 * pixel)
    (tmp_path / "a.json").write_text(json.dumps(notes))
    points, opened = read_point_file(tmp_path / "a.json", "a.jpg"), Scan(RasterSource(str(scan)))
    assert locate(points, opened, "auto" if orientation > 4 else "viewer").source[:4] == pytest.approx(stored + 0.5)
    if orientation <= 4:
        with pytest.raises(InputError, match="EXIF"):
            locate(points, opened)


def test_arcgis_inches(tmp_path):
    with gdal.Open(str(save_scan(tmp_path / "sheet.tif", np.zeros((300, 400), np.uint8))), gdal.GA_Update) as file:
        file.SetMetadata({"TIFFTAG_XRESOLUTION": "100", "TIFFTAG_YRESOLUTION": "100", "TIFFTAG_RESOLUTIONUNIT": "2"})
    links = table("", "{u}\t{v}\t{x}\t{y}", PIXELS * [0.01, -0.01] + [0, 3])
    assert read(tmp_path, "links.txt", links).source == pytest.approx(PIXELS)


def test_which_crs_the_points_are_in(tmp_path):
    degrees, stated, bare = (
        read(tmp_path, name, SAME_POINTS[name]) for name in ("plain.csv", "new.points", "old.points")
    )
    wgs84, nad27, utm = map(epsg_wkt, (4326, 4267, 32631))
    for points, given, expected in [
        (degrees, "", wgs84),
        (degrees, nad27, nad27),
        (degrees, utm, wgs84),
        (stated, nad27, wgs84),
    ]:
        assert same_crs(points.with_crs(given).crs, expected)
    for given, cause in (("", "does not say which CRS"), (utm, "look like degrees")):
        with pytest.raises(InputError, match=cause):
            bare.with_crs(given)


@pytest.mark.parametrize(
    ("note", "is_wgs84"),
    [
        (" (NAD27)", False),
        (" [ED50, deg]", False),
        ("_nad27", False),
        (" (decimal degrees)", True),
        (" (WGS 84)", True),
    ],
)
def test_a_datum_in_a_columns_name_is_not_taken_for_wgs84(tmp_path, note, is_wgs84):
    points = read(tmp_path, "a.csv", table(f"x;y;Lon{note};Lat{note}", "{u};{v};{x};{y}"))
    assert points.in_degrees == is_wgs84


@needs_shared
def test_real_files():
    counts = {"L013.jpg.points": 22, "allmaps_mapreader.json": 3, "allmaps_single.json": 64, "csv_xy_lonlat.csv": 11}
    counts |= {"qgis_5col_nocrs.points": 6, "qgis_crs_toises.points": 12, "qgis_crs_pixelxy.points": 4}
    assert {name: len(read_point_file(GCPS / name, "scan.tif")) for name in counts} == counts
    assert len(read_point_file(GCPS / "allmaps_multi.json", "FRAD094_3P_001076.tif")) == 100
    # One sheet's points, saved by both.
    qgis, allmaps = (read_point_file(GCPS / name, "") for name in ("qgis_crs_lambert93.points", "allmaps_single.json"))
    assert qgis.source * [1, -1] == pytest.approx(allmaps.source, abs=1)
