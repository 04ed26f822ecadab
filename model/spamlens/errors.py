"""The one kind of error that is shown to people instead of a traceback."""


class SpamlensError(Exception):
    """A bad setting, path or model. The text names the cause and, where there is one, the remedy."""
