"""Errors that a user can put right. Each message names the cause and the remedy."""


class ArimaflowError(Exception):
    """Base of every error that arimaflow raises on purpose."""


class ConfigError(ArimaflowError):
    """A setting is unknown, of the wrong kind, or at odds with another."""


class InputError(ArimaflowError):
    """The data cannot be read, or can be read in more than one way."""


class RunError(ArimaflowError):
    """The run cannot go on, through no fault of its config or data: a disk is full, or a server is down."""


class HeldError(ArimaflowError):
    """The gate kept a finished run from becoming `latest`."""

    def __init__(self, message: str, run: str | None = None, breaches: list[dict] | None = None) -> None:
        super().__init__(message)
        self.run, self.breaches = run, breaches or []
