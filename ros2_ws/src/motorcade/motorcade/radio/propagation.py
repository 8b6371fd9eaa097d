"""Path loss and shadowing at 2 GHz: Table II of Parvini et al., after 3GPP TR 36.885."""

import math

from motorcade.jit import kernel
from motorcade.radio.streets import BLOCK, EXTENT

NOISE_DBM = -114.0
RSU_BUDGET_DB = 3.0 + 8.0 - 5.0
"""Both antennas' gains, less the receiver's noise figure."""
CAR_BUDGET_DB = 3.0 + 3.0 - 9.0

RSU_SHADOW = (8.0, 50.0)
"""Standard deviation in dB, and decorrelation distance in metres."""
CAR_SHADOW = (3.0, 10.0)

_RSU_HEIGHT = 25.0
_CAR_HEIGHT = 1.5
_EFFECTIVE_HEIGHT = _CAR_HEIGHT - 1.0
_CARRIER_GHZ = 2.0
_BREAKPOINT = 4 * _EFFECTIVE_HEIGHT**2 * _CARRIER_GHZ / 0.3
_CARRIER_DECADES = math.log10(_CARRIER_GHZ / 5)
_STREET_WIDTH = 7.0


@kernel
def rsu_position(urban: bool) -> tuple[float, float]:
    """An inner crossroad, or the grid's north-east corner as in the published figures."""
    return (2 * BLOCK[0], 2 * BLOCK[1]) if urban else EXTENT


@kernel
def rsu_loss_db(east: float, north: float) -> float:
    """From a vehicle that many metres away from the RSU's foot."""
    metres = math.sqrt(east**2 + north**2 + (_RSU_HEIGHT - _CAR_HEIGHT) ** 2)
    return 128.1 + 37.6 * math.log10(metres / 1000)


@kernel
def line_of_sight_loss_db(metres: float, urban: bool) -> float:
    """WINNER+ B1. The published figures use true antenna heights beyond the breakpoint, where
    the loss then drops by 16.5 dB; with effective heights it is continuous."""
    if metres < _BREAKPOINT:
        return 22.7 * math.log10(max(metres, 3.0)) + 41.0 + 20 * _CARRIER_DECADES
    height = _EFFECTIVE_HEIGHT if urban else _CAR_HEIGHT
    return 40 * math.log10(metres) + 9.45 - 34.6 * math.log10(height) + 2.7 * _CARRIER_DECADES


@kernel
def _round_corner_loss_db(first_leg: float, second_leg: float, urban: bool) -> float:
    exponent = max(2.8 - 0.0024 * second_leg, 1.84)
    corner = 20.0 + exponent * (10 * math.log10(second_leg) - 12.5) + 3 * _CARRIER_DECADES
    return line_of_sight_loss_db(first_leg, urban) + corner


@kernel
def car_loss_db(east: float, north: float, urban: bool) -> float:
    """Between two vehicles that many metres apart, on a grid of streets along the axes."""
    east, north = abs(east), abs(north)
    if min(east, north) < _STREET_WIDTH:
        return line_of_sight_loss_db(math.hypot(east, north) + 0.001, urban)
    return min(_round_corner_loss_db(east, north, urban), _round_corner_loss_db(north, east, urban))


@kernel
def next_shadow_db(last_db: float, moved: float, shadow: tuple[float, float], draw: float) -> float:
    """Shadowing once a link's ends have `moved` that many metres, from a standard normal draw."""
    deviation, decorrelation = shadow
    kept = math.exp(-moved / decorrelation)
    return kept * last_db + math.sqrt(1 - kept**2) * deviation * draw


@kernel
def snr_per_mw(loss_db: float, budget_db: float) -> float:
    """The unit of every gain in this package: received power over noise, for 1 mW sent."""
    return math.exp((budget_db - loss_db - NOISE_DBM) * (math.log(10) / 10))
