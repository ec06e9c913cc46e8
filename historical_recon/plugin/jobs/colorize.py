from ...contract.description import COLORIZER
from ...geo.staging import publish, staged
from ...imagery.colouring import CHROMA, write_colour
from ...imagery.engine import predict
from ...imagery.photograph import View
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..model_input import ModelInput, provenance_with
from ..parameters import GEOTIFF
from ..photograph_input import PhotographInput


def capture(call: Call) -> Job:
    image, model = PhotographInput(call), ModelInput(call, COLORIZER)
    output = call.file_destination("OUTPUT", *GEOTIFF)

    def job(feedback: Feedback) -> Results:
        loaded = model.load(feedback)
        with staged(output.path) as draft, image.open(output.path, feedback, feedback.stage(0, 0.05)) as photograph:
            if photograph.tone.has_colour:
                feedback.warn(f"'{photograph.name}' has colours of its own, which the model's replace.")
            view = View.at(photograph, loaded.model.description.resolution_m)
            provenance = photograph.noted_in(provenance_with(output.provenance, loaded))
            with predict(view, loaded, model.options, None, CHROMA, output.path, feedback.stage(0.05, 0.8)) as read:
                write_colour(view, read, draft, provenance, feedback.stage(0.8, 1))
            publish(draft, output.path)
        output.load_raster_on_completion(feedback.context)
        return {"OUTPUT": str(output.path)}

    return job
