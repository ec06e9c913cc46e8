"""What QGIS's own widgets need of the parameters."""

from qgis.core import QgsApplication

from historical_recon.version import PROVIDER


def test_no_list_of_fields_depends_on_a_layer_that_may_be_a_raster():
    """Choosing a raster there crashes QGIS."""
    parents = {
        (algorithm.name(), parameter.name()): algorithm.parameterDefinition(parameter.parentLayerParameterName()).type()
        for algorithm in QgsApplication.processingRegistry().providerById(PROVIDER).algorithms()
        for parameter in algorithm.parameterDefinitions()
        if parameter.type() == "field"
    }
    assert parents["binarize", "FIELD"] == "source"
    assert not [name for name, kind in parents.items() if kind not in ("source", "vector")]
