from itertools import count
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
)

from ...errors import OutputError
from ...geo.staging import publish, staged, writing
from ..algorithm import Job, Results
from ..algorithms.copy_chain import IDS
from ..call import Call
from ..chains.ready import CHAINS
from ..feedback import Feedback
from ..profile import profile_store


def capture(call: Call) -> Job:
    chain = CHAINS[IDS.index(call.choice("CHAIN"))]

    def job(feedback: Feedback) -> Results:
        folder = profile_store().profile / "processing" / "models"
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        number = next(number for number in count(1) if not (folder / f"{chain.ID}_{number}.model3").exists())
        path, copy = Path(folder, f"{chain.ID}_{number}.model3"), QgsProcessingModelAlgorithm()
        copy.loadVariant(chain().toVariant())
        copy.setName(f"{chain.TITLE} (copy {number})")
        with staged(path) as draft:
            if not copy.toFile(str(draft)):
                raise OutputError(f"'{path}' cannot be written: check that the disk has room.")
            publish(draft, path)
        if models := QgsApplication.processingRegistry().providerById("model"):
            models.refreshAlgorithms()
        feedback.info(f"'{copy.name()}' is under Models > {copy.group()} in the Toolbox.")
        return {"MODEL": str(path)}

    return job
