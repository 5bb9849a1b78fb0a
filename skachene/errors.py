"""What skachene raises and warns."""


class InputError(ValueError):
    """A sample or file cannot be used. The message is one line that names it and the cause."""


class CountWarning(UserWarning):
    """A count was produced, but something about the sample makes it doubtful."""


def describe_error(error: Exception, name: str = "", kind: str = "") -> str:
    """The cause of any failure in one line, without the sample's ``name`` or a full stop.

    ``kind`` is what a file was being read as, which explains a library's own exception.
    """
    detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
    if isinstance(error, InputError):
        cause = str(error).removeprefix(f"{name}: ")
    elif isinstance(error, MemoryError):
        cause = "there is not enough memory"
    elif isinstance(error, OSError) and error.strerror:
        where = "" if str(error.filename or name) == name else f"{error.filename}: "
        cause = where + error.strerror.lower()
    elif kind:
        cause = f"it cannot be read as {kind} ({detail or type(error).__name__})"
    else:
        cause = f"{type(error).__name__}: {detail}"
    return " ".join(cause.split()).rstrip(".")
