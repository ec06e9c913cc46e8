from ..algorithm import Algorithm
from ..road_parameters import declare_scoring


class ScoreRoads(Algorithm):
    ID = "scoreroads"
    TITLE = "Score roads on old maps"
    GROUP = "Roads"
    TAGS = "road, street, historical, map, overlap, indicator, score"
    HELP = (
        "Scores how clearly old map sheets draw each of today's roads.",
        "Each road is scored on the sheet that covers most of it. A higher 'score' is stronger evidence. "
        "Where it is empty, 'status' says why. 'Binarize scores' turns scores into verdicts.",
    )

    def declare(self) -> None:
        declare_scoring(self, "Scored roads", "Every road, with 'sheet', 'score', 'coverage' and 'status'.")
