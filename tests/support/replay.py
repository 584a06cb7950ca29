from datetime import UTC, datetime, timedelta


def at(text):
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


class Clock:
    """A clock that can be set, and moves on a millisecond whenever it is read."""

    def __init__(self, start):
        self.set(start)

    def set(self, text):
        self._time = at(text)

    def __call__(self):
        self._time += timedelta(milliseconds=1)
        return self._time
