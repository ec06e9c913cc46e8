"""Errors whose text is written for users: it names the file, the cause and the remedy."""


class ReconError(Exception):
    """The root of every error that the plugin shows without a traceback."""


class InputError(ReconError):
    """An input cannot be used."""


class OutputError(ReconError):
    """An output cannot be written."""


class SetupError(ReconError):
    """A package is missing or cannot be installed."""


class CancelledError(ReconError):
    """The user stopped the run."""

    def __init__(self) -> None:
        super().__init__("Cancelled: nothing was written.")
