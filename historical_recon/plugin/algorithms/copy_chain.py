from itertools import count
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingOutputFile,
    QgsProcessingParameterEnum,
)

from ...errors import OutputError
from ...geo.staging import publish, staged, writing
from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..chains.ready import CHAINS
from ..feedback import Feedback
from ..profile import profile_store

IDS = [chain.ID for chain in CHAINS]


class CopyChain(Algorithm):
    ID = "copychain"
    TITLE = "Copy a chain to my models"
    GROUP = "Chains"
    TAGS = "chain, workflow, model, designer, copy, edit"
    HELP = (
        "Copies a ready chain to 'Models' in the Toolbox, where a right click and 'Edit Model' open it.",
        "An earlier copy is kept, with your changes.",
    )

    def flags(self) -> Qgis.ProcessingAlgorithmFlags:
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading  # it refreshes the Toolbox

    def declare(self) -> None:
        self.add(
            QgsProcessingParameterEnum("CHAIN", "Chain", IDS, False, IDS[0], usesStaticStrings=True),
            " ".join(f"'{chain.ID}' is '{chain.TITLE}'." for chain in CHAINS),
        )
        self.addOutput(QgsProcessingOutputFile("MODEL", "The copy"))

    def capture(self, call: Call) -> Job:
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
            feedback.info(f"'{copy.name()}' is under Models > {self.GROUP} in the Toolbox.")
            return {"MODEL": str(path)}

        return job
