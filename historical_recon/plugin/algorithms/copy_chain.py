from qgis.core import (
    Qgis,
    QgsProcessingOutputFile,
    QgsProcessingParameterEnum,
)

from ..algorithm import Algorithm
from ..chains.ready import CHAINS

IDS = [chain.ID for chain in CHAINS]


class CopyChain(Algorithm):
    ID = "copychain"
    TITLE = "Copy a chain to my models"
    GROUP = "Chains"
    TAGS = "chain, workflow, model, designer, copy, edit"
    HELP = (
        "Copies a ready chain to 'Models' in the Toolbox, where a right click and 'Edit Model' open it.",
        " ".join(f"'{chain.ID}' is '{chain.TITLE}'." for chain in CHAINS),
        "An earlier copy is kept, with your changes.",
    )

    def flags(self) -> Qgis.ProcessingAlgorithmFlags:
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading  # it refreshes the Toolbox

    def declare(self) -> None:
        self.add(
            QgsProcessingParameterEnum("CHAIN", "Chain", IDS, False, IDS[0], usesStaticStrings=True),
            "The one to copy.",
        )
        self.addOutput(QgsProcessingOutputFile("MODEL", "The copy"))
