import gc
import os

os.environ["PROJ_NETWORK"] = "OFF"

import pytest
from hypothesis import settings
from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt import sip

from historical_recon import classFactory
from synthetic.archive import save_archive
from synthetic.files import save_sample
from synthetic.styles import STYLES
from synthetic.town import make_town

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_app, qgis_processing):
    loaded = classFactory(None)
    loaded.initProcessing()
    yield loaded
    QgsProject.instance().clear()
    gc.collect()
    # Layers that outlive QGIS crash it, and it never frees the traceback of a refusal, with the test's own layers.
    for layer in [thing for thing in gc.get_objects() if issubclass(type(thing), QgsMapLayer)]:
        if not sip.isdeleted(layer) and sip.ispyowned(layer):
            sip.delete(layer)
    loaded.unload()


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """ROADS and MAPS of a small synthetic town, in a folder named as users name theirs."""
    folder = tmp_path_factory.mktemp("sample") / "Cartes d'été"
    roads, sheet = save_sample(folder, make_town(1, 2400), STYLES["topographic"], 1)
    return {"ROADS": str(roads), "MAPS": [str(sheet)]}


@pytest.fixture
def paper(sample):
    return {**sample, "METHOD": "paper"}


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The inputs of the demo and the tutorials."""
    folder = tmp_path_factory.mktemp("archive")
    save_archive(folder)
    return folder
