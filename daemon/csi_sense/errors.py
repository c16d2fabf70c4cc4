"""The one kind of failure that users are shown."""

from collections.abc import Iterator
from contextlib import contextmanager


class CsiSenseError(Exception):
    """An expected failure. Its message is one line: what went wrong and what to try."""


@contextmanager
def explained(subject: str) -> Iterator[None]:
    """Turn an expected failure, or one of the operating system, into a line that starts with `subject`."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader of our output has left, as `head` does; the command line ends quietly.
    except OSError as error:
        raise CsiSenseError(f"{subject}: {error.strerror or error}") from error
    except CsiSenseError as error:
        raise type(error)(f"{subject}: {error}") from error
