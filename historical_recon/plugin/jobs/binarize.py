import numpy as np

from ...errors import InputError
from ...numerals import read_numbers
from ...roads.clustering import EVEN_ODDS, are_probabilities, split_at, split_by_ckmeans
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..inputs import column
from ..road_log import warn_of_unsplit_groups
from ..styles import style_verdicts
from ..table import INTEGER, REAL, Column, Table
from ..writing import Output, write_outputs


def capture(call: Call) -> Job:
    source, field = call.table("INPUT"), call.text("FIELD")
    score_index = source.field_index(field)
    group_index = source.field_index(call.text("GROUP_FIELD")) if call.text("GROUP_FIELD") else None
    rule, threshold = call.choice("RULE"), call.number("THRESHOLD")
    destination = call.destination("OUTPUT")

    def job(feedback: Feedback) -> Results:
        features, where = source.read(feedback.stage(0, 0.3)), f"the field '{field}' of '{source.name}'"
        scores = read_numbers(column(features, score_index), where)
        if rule == "threshold":
            if not np.isfinite(scores).any():
                raise InputError(f"There are no scores in {where}: check the field, the filter and the selection.")
            classes = split_at(scores, threshold)
            if threshold == EVEN_ODDS and not are_probabilities(scores):
                feedback.warn("These scores do not lie between 0 and 1. For the paper's method, use RULE=ckmeans.")
        else:
            groups = [None] * len(features) if group_index is None else column(features, group_index)
            classes = split_by_ckmeans(
                scores, (str(group).strip() for group in groups), where, feedback.stage(0.3, 0.4)
            )
            warn_of_unsplit_groups(feedback, classes)
            if are_probabilities(scores):
                feedback.warn("ck-means always makes two classes. If these are adaptive scores, use RULE=threshold.")
        columns = [
            Column("historical", INTEGER, classes.historical),
            Column("confidence", REAL, classes.confidence),
        ]
        table = Table(features, source.fields, columns, source.wkb_type, source.crs)
        results = write_outputs([Output(destination, table, style_verdicts)], feedback, feedback.stage(0.4, 1))
        historical, later = (int((classes.historical == verdict).sum()) for verdict in (1, 0))
        feedback.info(
            f"Historical: {historical:,}. Later: {later:,}. No verdict: {len(features) - historical - later:,}."
        )
        return results

    return job
