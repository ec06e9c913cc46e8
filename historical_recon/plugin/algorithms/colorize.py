from ..algorithm import Algorithm
from ..parameters import GeoTiffDestination, declare_photograph, declare_running, model_parameter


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
