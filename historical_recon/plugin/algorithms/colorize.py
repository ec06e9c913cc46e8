from ...contract.description import COLORIZER
from ...geo.staging import publish, staged
from ...imagery.colouring import CHROMA, write_colour
from ...imagery.engine import predict
from ...imagery.photograph import View
from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..feedback import Feedback
from ..model_input import ModelInput, declare_running, model_parameter, provenance_with
from ..photograph_input import PhotographInput, declare_photograph
from ..raster_output import GEOTIFF, GeoTiffDestination


class Colorize(Algorithm):
    ID = "colorize"
    TITLE = "Colorize a photograph"
    GROUP = "Photographs"
    TAGS = "colour, color, colourise, aerial, film, panchromatic, grey, gray, Pix2Pix, deep learning"
    HELP = (
        "Gives a grey aerial photograph plausible colours, and keeps its own lightness and every detail.",
        "The colours are a model's guess, learned from modern imagery. They help the eye, and are no evidence of "
        "what colour anything had.",
    )

    def declare(self) -> None:
        declare_photograph(self)
        self.add(model_parameter("MODEL", "Model"), "A colorizer from historical-recon-train. If empty, the starter.")
        declare_running(self)
        self.add(GeoTiffDestination("OUTPUT", "Colorized"), "An 8-bit RGB GeoTIFF on the photograph's own grid.")

    def capture(self, call: Call) -> Job:
        image, model = PhotographInput(call), ModelInput(call, COLORIZER)
        output = call.file_destination("OUTPUT", *GEOTIFF)

        def job(feedback: Feedback) -> Results:
            loaded = model.load(feedback)
            with staged(output.path) as draft, image.open(output.path, feedback, feedback.stage(0, 0.05)) as photograph:
                if photograph.has_colour:
                    feedback.warn(f"'{photograph.name}' has colours of its own, which the model's replace.")
                view = View.at(photograph, loaded.model.description.resolution_m)
                with predict(view, loaded, model.options, None, CHROMA, output.path, feedback.stage(0.05, 0.8)) as read:
                    write_colour(view, read, draft, provenance_with(output.provenance, loaded), feedback.stage(0.8, 1))
                publish(draft, output.path)
            output.load_raster_on_completion(feedback.context)
            return {"OUTPUT": str(output.path)}

        return job
