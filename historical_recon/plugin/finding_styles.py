"""How findings look when they load."""

from collections.abc import Mapping, Sequence

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsLinePatternFillSymbolLayer,
    QgsLineSymbol,
    QgsRendererCategory,
    QgsRendererRange,
    QgsRuleBasedRenderer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..report.colours import GREY, INK, OUTCOMES, PALE, SATURATION_BREAKS, period_colours
from .styles import Style

SHARE_BREAKS = (0, 0.1, 0.25, 0.5, 0.75, 1)


def line_symbol(colour: str, width_mm: float = 0.5) -> QgsLineSymbol:
    return QgsLineSymbol.createSimple({"color": colour, "width": str(width_mm), "capstyle": "round"})


def _symbol(layer: QgsVectorLayer, colour: str) -> QgsSymbol:
    if layer.geometryType() == Qgis.GeometryType.Line:
        return line_symbol(colour)
    return QgsFillSymbol.createSimple({"color": colour, "outline_style": "no"})


def style_categories(field: str, colours: Mapping[str, str], rest: str) -> Style:
    def style(layer: QgsVectorLayer) -> None:
        categories = [QgsRendererCategory(name, _symbol(layer, colour), name) for name, colour in colours.items()]
        categories.append(QgsRendererCategory(None, _symbol(layer, PALE), rest))
        layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))

    return style


style_outcomes = style_categories("outcome", OUTCOMES, "not compared")


def _ranges(layer: QgsVectorLayer, field: str, breaks: Sequence[float]) -> QgsRuleBasedRenderer:
    steps = zip(breaks, breaks[1:], reversed(period_colours(len(breaks) - 1)), strict=False)
    ranges = [
        QgsRendererRange(low, high, _symbol(layer, colour), f"{100 * low:.3g} to {100 * high:.3g}%")
        for low, high, colour in steps
    ]
    renderer = QgsRuleBasedRenderer.convertFromRenderer(QgsGraduatedSymbolRenderer(field, ranges))
    unknown = QgsRuleBasedRenderer.Rule(_symbol(layer, PALE), filterExp=f'"{field}" IS NULL', label="Unknown")
    renderer.rootRule().appendChild(unknown)
    return renderer


def style_shares(field: str) -> Style:
    return lambda layer: layer.setRenderer(_ranges(layer, field, SHARE_BREAKS))


def style_growth(layer: QgsVectorLayer) -> None:
    """Saturation, hatched where a period's growth is within the error. The Temporal Controller shows one period."""
    renderer = _ranges(layer, "saturation", SATURATION_BREAKS)
    hatching = QgsLinePatternFillSymbolLayer()
    hatching.setColor(QColor(INK))
    hatching.setLineWidth(0.15)
    hatching.setDistance(1.5)
    outline = QgsFillSymbol.createSimple({"style": "no", "outline_color": GREY, "outline_width": "0.15"})
    for symbol, rule, label in (
        (_symbol(layer, "#ffffff"), '"saturation" = 0', "No buildings"),
        (QgsFillSymbol([hatching]), '"in_error" = 1 AND "new_ha" > 0', "Growth within the error"),
        (outline, "", "Zone"),
    ):
        renderer.rootRule().appendChild(QgsRuleBasedRenderer.Rule(symbol, filterExp=rule, label=label))
    layer.setRenderer(renderer)
    timing = layer.temporalProperties()
    timing.setMode(Qgis.VectorTemporalMode.FeatureDateTimeStartAndEndFromFields)
    timing.setStartField("from_date")
    timing.setEndField("to_date")
    timing.setIsActive(True)
