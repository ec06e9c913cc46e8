"""How results look when they load. The colours stay apart for colour-blind readers, and on old paper."""

from collections.abc import Callable, Mapping

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsClassificationQuantile,
    QgsColorRampShader,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

HISTORICAL, LATER, UNKNOWN = "#d7191c", "#0072b2", "#808080"
SCORE_CLASSES = 5
Style = Callable[[QgsMapLayer], None]

_waiting: set[object] = set()  # QGIS holds only a post-processor's C++ half, which alone styles nothing


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Style) -> None:
        super().__init__()
        self.style = style
        _waiting.add(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        _waiting.discard(self)
        if layer.isSpatial():  # a CSV or a workbook has no geometry to draw
            self.style(layer)
            layer.triggerRepaint()


def style_on_load(context: QgsProcessingContext, source: str, style: Style) -> None:
    if context.willLoadLayerOnCompletion(source):
        context.layerToLoadOnCompletionDetails(source).setPostProcessor(_Styler(style))


def _line(colour: str, width_mm: float, pattern: str = "solid") -> QgsLineSymbol:
    return QgsLineSymbol.createSimple(
        {"color": colour, "width": str(width_mm), "line_style": pattern, "capstyle": "round"}
    )


def style_verdicts(layer: QgsVectorLayer) -> None:
    categories = [
        QgsRendererCategory(1, _line(HISTORICAL, 0.6), "Historical: on the map"),
        QgsRendererCategory(0, _line(LATER, 0.3), "Later: not on the map"),
        QgsRendererCategory(None, _line(UNKNOWN, 0.25, "dot"), "Unknown: see status"),
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("historical", categories))


def style_scores(layer: QgsVectorLayer) -> None:
    renderer = QgsGraduatedSymbolRenderer("score")
    renderer.setSourceSymbol(_line(UNKNOWN, 0.5))
    renderer.setSourceColorRamp(QgsGradientColorRamp(QColor(LATER), QColor(HISTORICAL)))
    method = QgsClassificationQuantile()
    method.setLabelPrecision(2)
    renderer.setClassificationMethod(method)
    renderer.updateClasses(layer, SCORE_CLASSES)
    layer.setRenderer(renderer)


def style_sections(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(_line("#333333", 0.15)))


def style_outline(layer: QgsVectorLayer) -> None:
    symbol = QgsFillSymbol.createSimple({"style": "no", "outline_color": HISTORICAL, "outline_width": "0.5"})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def style_classes(classes: Mapping[int, tuple[str, str]]) -> Style:
    """By pixel value, the name and colour. Other values are see-through."""

    def style(layer: QgsRasterLayer) -> None:
        entries = [
            QgsPalettedRasterRenderer.Class(value, QColor(colour), name) for value, (name, colour) in classes.items()
        ]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, entries))

    return style


def style_mask(layer: QgsRasterLayer) -> None:
    style_classes({1: ("Building", HISTORICAL)})(layer)
    layer.setOpacity(0.6)


def style_probability(layer: QgsRasterLayer) -> None:
    ramp = QgsColorRampShader(0, 1, QgsGradientColorRamp(QColor(255, 237, 160, 0), QColor(HISTORICAL)))
    ramp.classifyColorRamp(2)
    shader = QgsRasterShader(0, 1)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(0)
    renderer.setClassificationMax(1)
    layer.setRenderer(renderer)
