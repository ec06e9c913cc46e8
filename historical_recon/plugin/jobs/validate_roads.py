from ..algorithm import Job
from ..call import Call
from ..road_validation import RoadValidation


def capture(call: Call) -> Job:
    return RoadValidation(call).run
