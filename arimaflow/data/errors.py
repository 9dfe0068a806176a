"""Errors that a user can put right. Each message names the cause and the remedy."""


class ArimaflowError(Exception):
    """Base of every error that arimaflow raises on purpose."""


class ConfigError(ArimaflowError):
    """A setting is unknown, of the wrong kind, or at odds with another."""


class InputError(ArimaflowError):
    """The data cannot be read, or can be read in more than one way."""
