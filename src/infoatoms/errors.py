"""Errors whose message is written for the user: the command line prints them without a traceback."""


class InfoatomsError(Exception):
    """A failure whose message names the cause and the remedy."""


class InputError(InfoatomsError, ValueError):
    """Data, a file or a setting that cannot be used as given."""


class NewerFormatError(InputError):
    """A stored file that a later release wrote. It is never treated as damaged, or overwritten."""
