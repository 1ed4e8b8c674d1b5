"""Errors whose message is written for the user: the command line prints them without a traceback."""


class InfoatomsError(Exception):
    """A failure whose message names the cause and the remedy.

    The errors that infoatoms raises on purpose derive from it.

    Examples
    --------
    >>> import infoatoms as ia
    >>> issubclass(ia.InputError, ia.InfoatomsError)
    True
    """


class InputError(InfoatomsError, ValueError):
    """Data, a file or a setting that cannot be used as given.

    It is also a `ValueError`.

    Examples
    --------
    >>> import infoatoms as ia
    >>> try:
    ...     ia.mutual_information([0, 1, 1], [0, 1])
    ... except ia.InputError:
    ...     print("The lengths differ.")
    The lengths differ.
    """


class NewerFormatError(InputError):
    """A stored file that a later release wrote. It is never treated as damaged, or overwritten."""


class MissingPackageError(InfoatomsError, ModuleNotFoundError):
    """A feature needs a package that infoatoms-core leaves out."""
