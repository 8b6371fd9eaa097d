"""A timed elastic band (Roesmann et al., 2012) for a car.

The poses of a short path and the times between them are optimised together, as sparse least
squares. A band is (poses, 4): x, y, yaw, and the seconds since the pose before.
"""

import math

import numpy as np

from motorcade.arrays import Floats
from motorcade.driving.settings import Teb
from motorcade.jit import kernel
from motorcade.world.contact import body, box_gap, point_gap
from motorcade.world.geometry import clamp, compose, norm, pose_of, relative, wrap
from motorcade.world.vehicle import SPEED, STEERING, YAW, Vehicle, X, Y

SECONDS = 3
"""The band's column of times."""

_TERMS = 16  # residuals of one pose
_SPAN = 3  # they depend on that pose and the two before it
_WIDTH = 4 * _SPAN  # of the normal equations' band
_HEADING_LEVER = 0.05  # metres that a radian off a via point's heading counts as
_TURN_LEVER = 0.2  # and a radian off the path's turn; without this the headings can zigzag
_NUDGE = 1e-7
_DAMPING = 1.0
_FAR = 1e3


@kernel
def _motion(band: Floats, pose: int) -> tuple[float, float, float]:
    """The segment that ends at `pose`: signed length, sideways slip and turn."""
    dx, dy = band[pose, X] - band[pose - 1, X], band[pose, Y] - band[pose - 1, Y]
    turn = band[pose, YAW] - band[pose - 1, YAW]
    cos, sin = math.cos(band[pose, YAW] - 0.5 * turn), math.sin(band[pose, YAW] - 0.5 * turn)
    return cos * dx + sin * dy, cos * dy - sin * dx, turn


@kernel
def _residuals(
    out: Floats,
    band: Floats,
    via: Floats,
    nearby: Floats,
    start: Floats,
    teb: Teb,
    vehicle: Vehicle,
) -> None:
    """Fill `out` (poses, _TERMS). `via` (poses, 4) has poses and speeds; `nearby` is below."""
    speed = start[SPEED]
    yaw_rate, seconds = speed * math.tan(start[STEERING]) / vehicle.wheelbase, 0.0
    for pose in range(1, len(band)):
        last_speed, last_yaw_rate, last_seconds = speed, yaw_rate, seconds
        length, slip, turn = _motion(band, pose)
        seconds = band[pose, SECONDS]
        speed, yaw_rate, between = length / seconds, turn / seconds, 0.5 * (seconds + last_seconds)
        # The path's own speed is the limit, so that a policy that slows or waits is obeyed.
        fastest = min(max(via[pose, 3], 0.0), vehicle.max_speed - teb.penalty_epsilon)
        slowest = max(min(via[pose, 3], 0.0), vehicle.min_speed + teb.penalty_epsilon)
        acceleration = abs(speed - last_speed) / between + teb.penalty_epsilon
        yaw_acceleration = abs(yaw_rate - last_yaw_rate) / between + teb.penalty_epsilon

        terms = out[pose]
        terms[0] = seconds
        terms[1] = speed - clamp(speed, slowest, fastest)
        terms[2] = max(abs(yaw_rate) + teb.penalty_epsilon - teb.max_vel_theta, 0.0)
        terms[3] = max(acceleration - vehicle.max_acceleration, 0.0)
        terms[4] = max(yaw_acceleration - teb.acc_lim_theta, 0.0)
        terms[5] = slip
        terms[6] = max(abs(turn) * vehicle.min_turning_radius - abs(length), 0.0)
        terms[7], terms[8] = band[pose, X] - via[pose, X], band[pose, Y] - via[pose, Y]
        terms[9] = _HEADING_LEVER * (band[pose, YAW] - via[pose, YAW])
        box, near = body(pose_of(band[pose]), vehicle), nearby[pose]
        for side in range(2):
            gap = point_gap(box, near[2 * side], near[2 * side + 1])
            terms[10 + side] = max(teb.min_obstacle_dist - gap, 0.0)
            terms[12 + side] = max(teb.inflation_dist - gap, 0.0)
        terms[14], terms[15] = 0.0, _TURN_LEVER * (turn - via[pose, YAW] + via[pose - 1, YAW])
        if near[4] < _FAR:
            gap = box_gap(box, (near[4], near[5], near[6], near[7], box[4], box[5]))
            terms[14] = max(teb.min_obstacle_dist - gap, 0.0)


@kernel
def _weights(teb: Teb) -> tuple[float, ...]:
    return (
        teb.weight_optimaltime,
        teb.weight_max_vel_x,
        teb.weight_max_vel_theta,
        teb.weight_acc_lim_x,
        teb.weight_acc_lim_theta,
        teb.weight_kinematics_nh,
        teb.weight_kinematics_turning_radius,
        teb.weight_viapoint,
        teb.weight_viapoint,
        teb.weight_viapoint,
        teb.weight_obstacle,
        teb.weight_obstacle,
        teb.weight_inflation,
        teb.weight_inflation,
        teb.weight_dynamic_obstacle,
        teb.weight_viapoint,
    )


@kernel
def _cost(residuals: Floats, teb: Teb) -> float:
    total, weights = 0.0, _weights(teb)
    for pose in range(1, len(residuals)):
        for term in range(_TERMS):
            total += weights[term] * residuals[pose, term] ** 2
    return total


@kernel
def _associate(band: Floats, points: Floats, peers: Floats, teb: Teb, vehicle: Vehicle) -> Floats:
    """(poses, 8): the nearest point on the left and on the right; a peer's centre, cos and sin."""
    nearby, time = np.full((len(band), 8), _FAR), 0.0
    for pose in range(1, len(band)):
        box, near = body(pose_of(band[pose]), vehicle), nearby[pose]
        left = right = nearest = 0.1 + max(teb.min_obstacle_dist, teb.inflation_dist)
        for point in range(len(points)):
            x, y = points[point, 0], points[point, 1]
            gap = point_gap(box, x, y)
            if box[2] * (y - box[1]) > box[3] * (x - box[0]):
                if gap < left:
                    left, near[0], near[1] = gap, x, y
            elif gap < right:
                right, near[2], near[3] = gap, x, y
        time += band[pose, SECONDS]
        for peer in range(len(peers) if teb.include_dynamic_obstacles else 0):
            x, y, cos, sin, _, _ = body(pose_of(peers[peer]), vehicle)
            x, y = x + time * peers[peer, SPEED] * cos, y + time * peers[peer, SPEED] * sin
            gap = box_gap(box, (x, y, cos, sin, box[4], box[5]))
            if gap < nearest:
                nearest, near[4], near[5], near[6], near[7] = gap, x, y, cos, sin
    return nearby


@kernel
def _normal_equations(
    band: Floats,
    residuals: Floats,
    via: Floats,
    nearby: Floats,
    start: Floats,
    teb: Teb,
    vehicle: Vehicle,
) -> tuple[Floats, Floats]:
    """J'WJ as (unknowns, _WIDTH), each row from its diagonal leftwards; and J'Wr."""
    poses, weights = len(band), _weights(teb)
    slopes, nudged = np.zeros((poses, _TERMS, _WIDTH)), np.empty((poses, _TERMS))
    # Poses _SPAN apart share no residual, so that one evaluation differentiates all of them.
    for first in range(1, _SPAN + 1):
        for column in range(4):
            trial = band.copy()
            for pose in range(first, poses, _SPAN):
                trial[pose, column] += _NUDGE
            _residuals(nudged, trial, via, nearby, start, teb, vehicle)
            for pose in range(first, poses):
                slot = 4 * (_SPAN - 1 - (pose - first) % _SPAN) + column
                for term in range(_TERMS):
                    slopes[pose, term, slot] = (nudged[pose, term] - residuals[pose, term]) / _NUDGE

    matrix, gradient = np.zeros((4 * (poses - 1), _WIDTH)), np.zeros(4 * (poses - 1))
    for pose in range(1, poses):
        offset = 4 * (pose - _SPAN)
        for term in range(_TERMS):
            for slot in range(max(-offset, 0), _WIDTH):
                slope = weights[term] * slopes[pose, term, slot]
                if slope != 0.0:
                    gradient[offset + slot] += slope * residuals[pose, term]
                    for other in range(max(-offset, 0), slot + 1):
                        matrix[offset + slot, slot - other] += slope * slopes[pose, term, other]
    return matrix, gradient


@kernel
def _solve(matrix: Floats, gradient: Floats) -> Floats:
    """By a banded Cholesky factorisation, which no library offers inside a kernel."""
    factor, step = matrix.copy(), gradient.copy()
    for row in range(len(step)):
        factor[row, 0] += _DAMPING
        first = max(row - _WIDTH + 1, 0)
        for column in range(first, row + 1):
            value = factor[row, row - column]
            for inner in range(first, column):
                value -= factor[row, row - inner] * factor[column, column - inner]
            if column < row:
                factor[row, row - column] = value / factor[column, 0]
                step[row] -= factor[row, row - column] * step[column]
            else:
                factor[row, 0] = math.sqrt(max(value, 1e-12))
        step[row] /= factor[row, 0]
    for row in range(len(step) - 1, -1, -1):
        step[row] /= factor[row, 0]
        for column in range(max(row - _WIDTH + 1, 0), row):
            step[column] -= factor[row, row - column] * step[row]
    return step


@kernel
def optimise_band(
    start: Floats, path: Floats, points: Floats, peers: Floats, teb: Teb, vehicle: Vehicle
) -> Floats:
    """The band from `start` (5,) along `path` (poses, >= 3), whose poses are `dt_ref` apart.

    `points` (n, >= 2) are obstacles and `peers` (m, >= 4) are states, all in one frame.
    """
    via, band = np.zeros((len(path), 4)), np.full((len(path), 4), teb.dt_ref)
    for pose in range(len(path)):
        previous = start[YAW] if pose == 0 else via[pose - 1, YAW]
        via[pose, X], via[pose, Y] = path[pose, X], path[pose, Y]
        via[pose, YAW] = previous + wrap(path[pose, YAW] - previous)
        via[pose, 3] = _motion(via, pose)[0] / teb.dt_ref if pose else 0.0
        # The path moved onto the car can be driven; one that begins with a leap converges badly.
        moved = compose(pose_of(start), relative(pose_of(via[0]), pose_of(via[pose])))
        band[pose, X], band[pose, Y] = moved[0], moved[1]
        band[pose, YAW] = start[YAW] + via[pose, YAW] - via[0, YAW]
    band[0, SECONDS] = 0.0

    residuals, trial_residuals = np.zeros((len(band), _TERMS)), np.zeros((len(band), _TERMS))
    for _ in range(teb.no_outer_iterations):
        nearby = _associate(band, points, peers, teb, vehicle)
        _residuals(residuals, band, via, nearby, start, teb, vehicle)
        cost = _cost(residuals, teb)
        for _ in range(teb.no_inner_iterations):
            matrix, gradient = _normal_equations(band, residuals, via, nearby, start, teb, vehicle)
            step = _solve(matrix, gradient)
            # Gauss-Newton. A shortened step, unlike a damped one, keeps the constraints that hold.
            for halvings in range(8):
                trial = band.copy()
                for unknown in range(len(step)):
                    trial[1 + unknown // 4, unknown % 4] -= step[unknown] * 0.5**halvings
                for pose in range(1, len(band)):
                    trial[pose, SECONDS] = max(trial[pose, SECONDS], 0.2 * teb.dt_ref)
                _residuals(trial_residuals, trial, via, nearby, start, teb, vehicle)
                trial_cost = _cost(trial_residuals, teb)
                if trial_cost < cost:
                    band, cost = trial, trial_cost
                    residuals, trial_residuals = trial_residuals, residuals
                    break
    return band


@kernel
def band_command(band: Floats, period: float, vehicle: Vehicle) -> tuple[float, float]:
    """The speed that the band has after `period` seconds, and the steering that it asks for."""
    first, _, _ = _motion(band, 1)
    second, _, turn = _motion(band, 2)
    early, late = first / band[1, SECONDS], second / band[2, SECONDS]
    share = (period - 0.5 * band[1, SECONDS]) / (0.5 * (band[1, SECONDS] + band[2, SECONDS]))
    speed = early + clamp(share, 0.0, 1.0) * (late - early)
    # In the first segment the wheels are still turning. Near a cusp it takes more to see a curve.
    travel, pose = abs(second), 3
    turn = math.copysign(1.0, second) * turn
    while travel < 0.01 and pose < len(band):
        length, _, more = _motion(band, pose)
        travel, turn, pose = (
            travel + abs(length),
            turn + math.copysign(1.0, length) * more,
            pose + 1,
        )
    return speed, math.atan(vehicle.wheelbase * turn / max(travel, 1e-6))


@kernel
def path_length(path: Floats) -> float:
    """Metres along `path` (poses, >= 2), forward or back."""
    total = 0.0
    for pose in range(1, len(path)):
        total += norm(path[pose, X] - path[pose - 1, X], path[pose, Y] - path[pose - 1, Y])
    return total
