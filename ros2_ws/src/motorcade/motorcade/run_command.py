"""`motorcade run`."""

from motorcade.cli import Commands


def register(commands: Commands) -> None:
    """Missions follow the driving stack."""
