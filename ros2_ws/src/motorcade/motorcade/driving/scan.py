"""Any lidar's scan in one layout: BEAMS beams from the lidar's place, on the base's axes.

REP-117 holds in the result: +inf is no return, -inf is too close, and NaN is unknown.
"""

import math

import numpy as np

from motorcade.arrays import Floats, Singles
from motorcade.jit import kernel
from motorcade.messages import Scan
from motorcade.world.lidar import BEAM_STEP, BEAMS, BEARINGS, beam_at

_FEWEST_BEAMS = BEAMS // 20


def clean_scan(scan: Scan, mount_yaw: float, upside_down: bool) -> Floats | None:
    """Ranges (BEAMS,), or None for a scan that shows next to nothing, as a failing lidar's do."""
    side = -1.0 if upside_down else 1.0
    first, step = mount_yaw + side * scan.angle_min, side * scan.angle_step
    if not (math.isfinite(first) and 1e-6 < abs(step) < 0.2):
        return None
    ranges, known = _rebin(scan.ranges, first, step, scan.range_min, scan.range_max)
    return ranges if known >= _FEWEST_BEAMS else None


@kernel
def _rebin(
    raw: Singles, first: float, step: float, range_min: float, range_max: float
) -> tuple[Floats, int]:
    readings = raw.astype(np.float64)
    ranges = np.full(BEAMS, math.nan)
    for index, reading in enumerate(readings):
        if math.isfinite(reading) and not (reading > 0 and range_min <= reading <= range_max):
            readings[index] = math.nan
        elif not math.isnan(reading):
            beam = beam_at(first + index * step)
            if not ranges[beam] <= reading:  # the nearest wins, so that a thin pole survives
                ranges[beam] = reading

    known, turn = 0, math.tau / abs(step)
    for beam in range(BEAMS):
        place = ((BEARINGS[beam] - first) / step + 1e-3) % turn - 1e-3
        index = max(int(place), 0)
        if index + 1 < len(readings) or (index < len(readings) and turn < len(readings) + 0.5):
            before, after = readings[index], readings[(index + 1) % len(readings)]
            share = max(place - index, 0.0)
            tolerance = 0.04 + 3 * max(abs(step), BEAM_STEP) * min(before, after)
            if abs(before - after) < tolerance:  # one surface: read it at the beam's own bearing
                between = before + share * (after - before)
                if not ranges[beam] < between - tolerance:
                    ranges[beam] = between
            elif math.isnan(ranges[beam]):
                ranges[beam] = before if share < 0.5 else after
        known += not math.isnan(ranges[beam])
    return ranges, known
