import math

import pytest

from motorcade.driving.transforms import TransformBuffer
from motorcade.messages import Transform

TENTH = 10**8


def buffer(*transforms):
    made = TransformBuffer()
    for now, transform in enumerate(transforms):
        made.add(transform, float(now))
    return made


def test_a_chain_is_followed_up_and_down_and_is_as_old_as_its_stalest_link():
    frames = buffer(
        Transform(0, "/map", "odom", (1.0, 0.0, math.pi / 2)),
        Transform(0, "odom", "footprint", (2.0, 0.0, 0.0)),
        Transform(0, "footprint", "base", (0.1, 0.0, 0.0)),
        Transform(0, "footprint", "laser", (0.3, 0.0, 0.0)),
    )
    assert frames.find("map", "base").pose == pytest.approx((1.0, 2.1, math.pi / 2))
    assert frames.find("base", "laser").pose == pytest.approx((0.2, 0.0, 0.0))
    assert (frames.find("map", "base").heard, frames.find("odom", "base").heard) == (0.0, 1.0)
    assert frames.find("map", "camera") is None


def test_a_pose_is_interpolated_the_short_way_round():
    frames = buffer(
        Transform(0, "odom", "base", (0.0, 0.0, 3.0)),
        Transform(2 * TENTH, "odom", "base", (1.0, 0.0, -3.1)),
    )
    assert frames.find("odom", "base", TENTH).pose == pytest.approx((0.5, 0, math.pi - 0.05))


def test_an_upside_down_link_mirrors_what_hangs_from_it():
    frames = buffer(
        Transform(0, "base", "bracket", (0.1, 0.0, 0.0), upside_down=True),
        Transform(0, "bracket", "laser", (0.0, 0.2, 0.5)),
    )
    laser, base = frames.find("base", "laser"), frames.find("laser", "base")
    assert (*laser.pose, laser.upside_down) == pytest.approx((0.1, -0.2, -0.5, True))
    assert (base.pose[2], base.upside_down) == (pytest.approx(-0.5), True)


def test_a_repeated_stamp_is_not_fresh_but_an_earlier_one_is():
    first = Transform(9 * TENTH, "map", "odom", (0.0, 0.0, 0.0))
    assert buffer(first, first).find("map", "odom").heard == 0.0
    stepped = buffer(first, Transform(TENTH, "map", "odom", (1.0, 0.0, 0.0))).find("map", "odom")
    assert (stepped.pose[0], stepped.heard) == (1.0, 1.0)


def test_loops_and_nan_do_no_harm():
    frames = buffer(
        Transform(0, "a", "b", (1.0, 0.0, 0.0)),
        Transform(0, "b", "a", (-1.0, 0.0, 0.0)),
        Transform(1, "a", "b", (math.nan, 0.0, 0.0)),
    )
    assert frames.find("a", "b").pose == pytest.approx((1.0, 0.0, 0.0))
    assert frames.find("map", "b") is None
