"""The error that users see."""


class ByomeiError(Exception):
    """A fault that the user can fix. The message is one line, names the cause and holds no record text."""
