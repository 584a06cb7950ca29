"""Every error that Hitherto raises, sorted by what the caller can do about it.

Each takes one message and nothing else, so that it survives pickling between processes.
"""


class HithertoError(Exception):
    """The base of every error."""


class InvalidInput(HithertoError):
    """Change the request. Nothing of it was stored."""


class Unauthorized(HithertoError):
    """Send a key that the server knows."""


class Forbidden(HithertoError):
    """The key is known, but its role or its graphs do not allow this."""


class NotFound(HithertoError):
    """The graph, episode, entity or fact does not exist."""


class Conflict(HithertoError):
    """The request disagrees with what is stored, such as an id reused for other content."""


class ConfigurationError(HithertoError):
    """Change a setting or install something; the message says what."""


class Unavailable(HithertoError):
    """A store or model cannot answer now. Nothing was lost: try again later."""


class Overloaded(Unavailable):
    """There is too much to do. Slow down and try again."""


class ExtractionFailed(HithertoError):
    """An episode is stored and searchable, but no claims could be read from it. It can be retried."""
