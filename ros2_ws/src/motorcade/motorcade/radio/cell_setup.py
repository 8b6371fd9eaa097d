"""What defines a cell: one roadside unit (RSU) and the platoons that share its subchannels."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from motorcade.config import Count, Positive, Settings

Layout = Literal["urban", "published"]

SLOT_SECONDS = 0.001
PERIOD_SLOTS = 100
"""Each leader has one cooperative awareness message (CAM) to deliver in every period."""
MAX_POWER_MW = 1000.0


def _has_follower(size: int) -> int:
    if size < 2:
        raise ValueError("a platoon needs a leader and at least one follower")
    return size


class CellSetup(Settings):
    platoons: Annotated[Count, Field(le=64)] = 5
    size: Annotated[Count, Field(le=32), AfterValidator(_has_follower)] = 4
    """Vehicles in a platoon, its leader included."""
    gap: Annotated[Positive, Field(le=1000)] = 25.0
    """Metres from one antenna to the next."""
    subchannels: Annotated[Count, Field(le=32)] = 3
    layout: Layout = "urban"

    def aoi_bound_ms(self) -> float:
        """No allocation has a lower mean age, since a subchannel resets at most one a slot."""
        return sum(1 + rank // self.subchannels for rank in range(self.platoons)) / self.platoons
