"""Errors whose message is meant for the user."""


class DejacheckError(Exception):
    """Base of every error that dejacheck raises on purpose."""


class InputError(DejacheckError, ValueError):
    """A record, post, file or option cannot be used."""


class ModelError(DejacheckError):
    """A model cannot be loaded, or is not the one that the index was built with."""


class StoreError(DejacheckError):
    """The index cannot be opened, read or written."""


class BusyError(StoreError):
    """Another process is writing to the index."""


class FetchError(InputError):
    """An address gave no usable answer."""

    def __init__(self, reason: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.status, self.retry_after = status, retry_after


class ForbiddenError(FetchError):
    """An address leads where its source may not send us."""
