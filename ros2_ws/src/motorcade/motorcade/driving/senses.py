"""A car's own inputs: whether they are fresh, where they put the car, and what is around it."""

import math
from typing import NamedTuple

import numpy as np

from motorcade.arrays import Pose
from motorcade.driving.localizer import Localizer
from motorcade.driving.scan import clean_scan
from motorcade.driving.settings import CONTROL_PERIOD, SENSOR_TIMEOUT, Frames
from motorcade.driving.surroundings import Surroundings, Sweep
from motorcade.driving.transforms import TransformBuffer
from motorcade.messages import (
    InitialPose,
    Message,
    Odometry,
    Reason,
    Scan,
    StaticTransforms,
    Transform,
)
from motorcade.world.geometry import IDENTITY, clamp, compose, norm, relative
from motorcade.world.lidar import BEAM_STEP
from motorcade.world.vehicle import Vehicle

SLEW_SPEED, SLEW_TURN_RATE = 0.15, 0.3
"""How fast, in m/s and rad/s, a moving car's pose follows a jump in map->odom."""
_UNPLACED_AFTER = 0.15  # seconds between odom's last transform and a scan


class View(NamedTuple):
    """Map frame; while there is no pose in the map, an arbitrary fixed one."""

    stamp: int
    time: float  # when the pose and the speed were heard
    pose: Pose
    odometry: Pose  # the same pose in the odom frame
    speed: float
    sensor: Pose
    sweep: Sweep
    sweep_time: float


class Senses:
    """With no `localizer`, map->odom comes from TF. `now` is on a clock that never steps."""

    def __init__(self, frames: Frames, vehicle: Vehicle, localizer: Localizer | None) -> None:
        self._frames, self._vehicle, self._localizer = frames, vehicle, localizer
        self._transforms = TransformBuffer()
        self._surroundings = Surroundings(vehicle)
        self._scan: Scan | None = None
        self._scan_stamp: int | None = None
        self._pose_stamp = 0
        self._scan_heard = self._sweep_time = self._odometry_heard = self._moved_at = -math.inf
        self._odometry = Odometry(-1, IDENTITY, 0.0, 0.0)
        self._sweep: Sweep | None = None
        self._mount: Pose | None = None
        # The track frame is the odom frame with any jump, such as a base's restart, taken out.
        self._track_from_odom = self._map_from_track = self._track = self._sensor = IDENTITY
        self._base_in_odom = IDENTITY
        self._settled = False

    @property
    def has_new_scan(self) -> bool:
        return self._scan is not None

    def receive(self, message: Message, now: float) -> None:
        match message:
            case Scan() if message.stamp != self._scan_stamp:
                self._scan, self._scan_stamp, self._scan_heard = message, message.stamp, now
            case Odometry() if message.stamp != self._odometry.stamp:
                if abs(message.speed) <= 10 * self._vehicle.max_speed:
                    self._odometry, self._odometry_heard = message, now
            case Transform() if not (self._localizer and message.child == self._frames.odom):
                self._transforms.add(message, now)
                if message.parent.lstrip("/") == self._frames.odom.lstrip("/"):
                    self._pose_stamp = message.stamp
            case StaticTransforms(transforms):
                for transform in transforms:
                    self._transforms.add(transform, math.inf)
            case InitialPose(pose) if all(map(math.isfinite, pose)):
                self._surroundings, self._settled = Surroundings(self._vehicle), False
                if self._localizer:
                    self._localizer.place(pose)

    def sensor_fault(self, now: float) -> Reason | None:
        """What keeps the car from moving at all."""
        if now - self._odometry_heard > SENSOR_TIMEOUT:
            return Reason.NO_ODOMETRY
        base = self._transforms.find(self._frames.odom, self._frames.base)
        if base is None or now - base.heard > SENSOR_TIMEOUT:
            return Reason.NO_TRANSFORM
        if now - self._sweep_time > SENSOR_TIMEOUT:
            unplaced = self._mount is None and now - self._scan_heard <= SENSOR_TIMEOUT
            return Reason.NO_TRANSFORM if unplaced else Reason.NO_SCAN
        return None

    def pose_fault(self, now: float) -> Reason | None:
        """What keeps it from knowing its place in the map."""
        if self._localizer and not self._localizer.has_pose:
            return Reason.NO_INITIAL_POSE
        if self._localizer and self._localizer.is_lost:
            return Reason.LOST
        odom = self._transforms.find(self._frames.map, self._frames.odom)
        return Reason.NO_POSE if odom is None or now - odom.heard > SENSOR_TIMEOUT else None

    def update(self, now: float) -> list[Message]:
        """Take in what has arrived. Returns the clean scan and its frames, for others to use."""
        base = self._transforms.find(self._frames.odom, self._frames.base)
        if base is None:
            return []
        seconds = clamp(base.heard - self._moved_at, 0.0, 10.0)
        self._follow_odometry(base.pose, seconds)
        self._moved_at = base.heard
        scan, self._scan = self._scan, None
        # Without odometry the localizer would find the motion now, and be told of it again later.
        placed = self._scan_heard - base.heard < _UNPLACED_AFTER
        published = self._take_scan(scan) if scan and placed else []
        self._follow_map(min(seconds, CONTROL_PERIOD), now)
        return published

    def view(self) -> View:
        """Valid only without a sensor fault."""
        assert self._sweep is not None
        return View(
            stamp=self._pose_stamp,
            time=self._moved_at,
            pose=compose(self._map_from_track, self._track),
            odometry=self._base_in_odom,
            speed=self._odometry.speed,
            sensor=compose(self._map_from_track, self._sensor),
            sweep=self._sweep,
            sweep_time=self._sweep_time,
        )

    def _follow_odometry(self, base_in_odom: Pose, seconds: float) -> None:
        x, y, turn = relative(self._base_in_odom, base_in_odom)
        reach = 0.05 + 1.5 * self._vehicle.max_speed * max(seconds, CONTROL_PERIOD)
        if norm(x, y) > reach or abs(turn) > reach / self._vehicle.min_turning_radius:
            step = (self._odometry.speed * seconds, 0.0, self._odometry.yaw_rate * seconds)
            track = compose(self._track, step if math.isfinite(step[2]) else IDENTITY)
            self._track_from_odom = compose(track, relative(base_in_odom, IDENTITY))
        self._base_in_odom = base_in_odom
        self._track = compose(self._track_from_odom, base_in_odom)

    def _take_scan(self, scan: Scan) -> list[Message]:
        frames = self._frames
        lidar = self._transforms.find(frames.base, scan.frame)
        base = self._transforms.find(frames.odom, frames.base, scan.stamp)
        if lidar is None or base is None:
            self._mount = None
            return []
        published: list[Message] = []
        mount = (lidar.pose[0], lidar.pose[1], 0.0)
        if mount != self._mount:
            self._mount = mount
            published.append(
                StaticTransforms((Transform(0, frames.base, frames.clean_scan, mount),))
            )
        ranges = clean_scan(scan, lidar.pose[2], lidar.upside_down)
        if ranges is None:
            return published

        track = compose(self._track_from_odom, base.pose)
        self._sensor, self._sweep_time = compose(track, mount), self._scan_heard
        self._sweep = self._surroundings.update(
            ranges, scan.range_min, mount, self._sensor, self._scan_heard
        )
        if self._localizer and (pose := self._localizer.update(ranges, mount, track)):
            correction = compose(pose, relative(base.pose, IDENTITY))
            odom = Transform(scan.stamp, frames.map, frames.odom, correction)
            self._transforms.add(odom, self._scan_heard)
            published.append(odom)
        clean = scan._replace(
            frame=frames.clean_scan,
            ranges=ranges.astype(np.float32),
            angle_min=-math.pi,
            angle_step=BEAM_STEP,
        )
        return [*published, clean]

    def _follow_map(self, seconds: float, now: float) -> None:
        odom = self._transforms.find(self._frames.map, self._frames.odom)
        if odom is None or self.pose_fault(now):
            return
        pose, target = (
            compose(self._map_from_track, self._track),
            compose(odom.pose, self._base_in_odom),
        )
        if self._settled or abs(self._odometry.speed) > 0.01:
            x, y, turn = relative(pose, target)
            share = min(SLEW_SPEED * seconds / max(norm(x, y), 1e-9), 1.0)
            turn = clamp(turn, -SLEW_TURN_RATE * seconds, SLEW_TURN_RATE * seconds)
            target = compose(pose, (share * x, share * y, turn))
        self._map_from_track = compose(target, relative(self._track, IDENTITY))
        self._settled = abs(self._odometry.speed) > 0.01
