"""The one kind of failure that users are shown."""


class CsiSenseError(Exception):
    """An expected failure. Its message is one line: what went wrong and what to try."""
