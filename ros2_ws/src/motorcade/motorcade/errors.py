"""Failures that a user can act on. The command prints each as one line."""


class MotorcadeError(Exception):
    """Work that was asked for properly and could not be finished."""

    exit_status = 1

    @property
    def line(self) -> str:
        return f"motorcade: {' '.join(str(self).split())}"


class InputError(MotorcadeError):
    """A file, option or setting that cannot be used."""

    exit_status = 2
