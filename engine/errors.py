"""The exceptions that are part of normal use."""


class UserError(Exception):
    """Bad input or an impossible request. The message is one plain line that names the cause."""


class Cancelled(Exception):
    """The user stopped the work."""
