from functools import partial

import numpy as np

from ...report.road_summary import road_summary, road_summary_page
from ...roads.clustering import EVEN_ODDS, split_at, split_by_ckmeans
from ...roads.evidence import Status
from ...roads.results import Segments, Verdicts
from ...setup.packages import require
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..findings import Reports
from ..road_log import log_kilometres, log_statuses, warn_of_unsplit_groups
from ..road_scoring import RoadScoring
from ..styles import style_verdicts
from ..table import INTEGER, REAL, TEXT, Column
from ..writing import write_outputs


def capture(call: Call) -> Job:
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
        roads, outputs = scored.layer.roads, scoring.outputs(scored, columns, style_verdicts, feedback)
        if reports.wanted:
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
            results = reports.publish(figures, page, outputs, feedback, 0.8)
        else:
            results = write_outputs(outputs, feedback, feedback.stage(0.8, 1))
        scoring.log(scores, feedback)
        results["HISTORICAL_KM"] = log_kilometres(feedback, "Historical", classes.historical == 1, scores.length_m)
        results["LATER_KM"] = log_kilometres(feedback, "Later", classes.historical == 0, scores.length_m)
        results["UNKNOWN_KM"] = float(scores.length_m[unknown & ~roads.left_out].sum() / 1000)
        log_statuses(feedback, status, scores.length_m)
        return results

    return job
