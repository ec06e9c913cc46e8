from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..road_log import log_kilometres, log_statuses
from ..road_scoring import RoadScoring
from ..styles import style_scores
from ..table import TEXT, Column
from ..writing import write_outputs


def capture(call: Call) -> Job:
    scoring = RoadScoring(call)

    def job(feedback: Feedback) -> Results:
        scored = scoring.score(feedback)
        scores = scored.scores
        outputs = scoring.outputs(scored, [Column("status", TEXT, scores.status)], style_scores, feedback)
        results: Results = write_outputs(outputs, feedback, feedback.stage(0.8, 1))
        scoring.log(scores, feedback)
        log_kilometres(feedback, "Scored", scores.score >= 0, scores.length_m)
        log_statuses(feedback, scores.status, scores.length_m)
        return results

    return job
