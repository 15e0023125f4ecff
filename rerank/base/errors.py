"""The one exception for faults in what a user gave us."""


class InputError(ValueError):
    """A bad file, model or argument. The message is one line: `FILE:LINE: cause` where there is a place."""
