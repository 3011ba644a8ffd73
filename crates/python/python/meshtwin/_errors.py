"""The exceptions. Their messages are the command's."""


class Error(Exception):
    """Any failure of meshtwin. Raised as it is, it means a bug."""


class OptionsError(Error, ValueError):
    """An option is unknown, or its value makes no sense."""


class ModelError(Error):
    """A model cannot be read."""


class DifferentError(Error):
    """With `verify=True`, the result does not draw the same as the input."""


def from_code(code: str, message: str) -> Error:
    """The native module raises what this returns."""
    kinds = {"options": OptionsError, "model": ModelError, "different": DifferentError}
    return kinds.get(code, Error)(message)
