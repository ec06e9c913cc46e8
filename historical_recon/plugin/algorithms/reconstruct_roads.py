from functools import partial

import numpy as np
from qgis.core import QgsProcessingOutputNumber

from ...report.road_summary import road_summary, road_summary_page
from ...roads.clustering import EVEN_ODDS, split_at, split_by_ckmeans
from ...roads.evidence import Status
from ...roads.results import Segments, Verdicts
from ...setup.packages import require
from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..feedback import Feedback
from ..findings import Reports, declare_reports
from ..road_log import log_kilometres, log_statuses, warn_of_unsplit_groups
from ..road_parameters import declare_scoring
from ..road_scoring import RoadScoring
from ..styles import style_verdicts
from ..table import INTEGER, REAL, TEXT, Column


class ReconstructRoads(Algorithm):
    ID = "reconstructroads"
    TITLE = "Reconstruct historical roads"
    GROUP = "Roads"
    TAGS = "road, street, network, historical, old, map, reconstruct"
    HELP = (
        "Tells which of today's roads are drawn on old map sheets.",
        "'historical' is 1 for a road that the map shows, 0 for a later one, and empty where the map cannot tell; "
        "'status' then says why. All the roads' own attributes are kept.",
        "With the adaptive method, 'score' is the estimated chance that the map draws the road, and 'confidence' "
        "the chance that the verdict is right.",
        "Only roads that still exist are found. Give the sheets of one date at a time.",
    )

    def declare(self) -> None:
        fields = "'sheet', 'score', 'coverage', 'status', 'historical' and 'confidence'"
        declare_scoring(self, "Historical roads", f"Every road, with {fields}.")
        declare_reports(self, by_default=False)
        self.addOutput(QgsProcessingOutputNumber("HISTORICAL_KM", "Kilometres historical"))
        self.addOutput(QgsProcessingOutputNumber("LATER_KM", "Kilometres later"))
        self.addOutput(QgsProcessingOutputNumber("UNKNOWN_KM", "Kilometres of road with no verdict"))

    def capture(self, call: Call) -> Job:
        scoring, reports, method = RoadScoring(call), Reports(call), call.choice("METHOD")

        def job(feedback: Feedback) -> Results:
            reports.check_packages()
            if not scoring.adaptive:
                require("ckwrap")  # before the long part
            scored = scoring.score(feedback)
            scores, where = scored.scores, f"the roads of '{scored.layer.roads.name}' on these sheets"
            if scoring.adaptive:
                classes = split_at(scores.score, EVEN_ODDS)
            else:
                classes = split_by_ckmeans(scores.score, scores.sheet, where, feedback.stage(0.8, 0.8))
                warn_of_unsplit_groups(feedback, classes)
            unknown, status = np.isnan(classes.historical), scores.status.copy()
            status[unknown & np.isfinite(scores.score)] = Status.TOO_FEW_SCORES.value
            columns = [
                Column("status", TEXT, status),
                Column("historical", INTEGER, classes.historical),
                Column("confidence", REAL, classes.confidence),
            ]
            roads = scored.layer.roads
            verdicts = Verdicts(
                roads.name,
                scores.score,
                classes.historical,
                classes.confidence,
                scores.coverage,
                scores.sheet,
                np.isfinite(roads.labels),
            )
            figures = road_summary(verdicts, scores.length_m, scores.offset_m, status, method)
            page = partial(road_summary_page, figures, Segments(roads.name, roads.lines, roads.crs), verdicts)
            results = reports.publish(
                figures, page, scoring.outputs(scored, columns, style_verdicts, feedback), feedback, 0.8
            )
            scoring.log(scores, feedback)
            results["HISTORICAL_KM"] = log_kilometres(feedback, "Historical", classes.historical == 1, scores.length_m)
            results["LATER_KM"] = log_kilometres(feedback, "Later", classes.historical == 0, scores.length_m)
            results["UNKNOWN_KM"] = float(scores.length_m[unknown & ~scored.layer.roads.left_out].sum() / 1000)
            log_statuses(feedback, status, scores.length_m)
            return results

        return job
