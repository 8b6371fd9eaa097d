import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from motorcade.errors import InputError
from motorcade.world.map_files import read_map, write_map
from motorcade.world.occupancy import OccupancyGrid, is_marked
from support import public_data


def saved(folder, pixels, **keys):
    Image.fromarray(np.array(pixels, np.uint8)).save(folder / "map.png")
    usual = {"image": "map.png", "resolution": 0.5, "origin": [1, 2, 0], "negate": 0}
    keys = usual | {"occupied_thresh": 0.65, "free_thresh": 0.196} | keys
    lines = [f"{key}: {value}\n" for key, value in keys.items() if value is not None]
    (folder / "map.yaml").write_text("".join(lines))
    return folder / "map.yaml"


@pytest.mark.parametrize(
    ("keys", "cells"),
    [
        ({}, [100, 100, -1, -1, 0]),
        ({"negate": 1}, [0, 0, -1, 100, 100]),
        ({"negate": "true"}, [0, 0, -1, 100, 100]),
        ({"mode": "scale"}, [100, 100, 67, 0, 0]),
        ({"mode": "raw", "negate": 1}, [0, 40, -1, -1, -1]),
        ({"occupied_thresh": 1.0}, [100, -1, -1, -1, 0]),
    ],
)
def test_keys_mean_what_they_do_in_nav2(tmp_path, keys, cells):
    assert read_map(saved(tmp_path, [[0, 40, 128, 205, 254]], **keys)).cells.tolist() == [cells]


def test_unknown_stays_unknown_under_the_threshold_that_humble_saves(tmp_path):
    assert read_map(saved(tmp_path, [[205, 254]], free_thresh=0.25)).cells.tolist() == [[-1, 0]]


def test_transparency_is_unknown(tmp_path):
    pixels = [[(255, 255, 255, 255), (255, 255, 255, 254), (0, 0, 0, 0)]]
    assert read_map(saved(tmp_path, pixels)).cells.tolist() == [[0, -1, -1]]


def test_the_image_starts_at_the_top_and_the_origin_turns_it(tmp_path):
    pixels = [[0, 254], [254, 254]]
    upright = read_map(saved(tmp_path, pixels)).forbidden
    turned = read_map(saved(tmp_path, pixels, origin=[1, 2, 1.5708])).forbidden
    assert [is_marked(upright, 1.25, y) for y in (1.9, 2.25, 2.75)] == [True, False, True]
    assert [is_marked(turned, x, 2.25) for x in (1.1, 0.75, 0.25)] == [True, False, True]


@settings(max_examples=30)
@given(
    st.sampled_from([st.sampled_from([-1, 0, 100]), st.integers(-1, 100)]).flatmap(
        lambda values: arrays(np.int8, (3, 5), elements=values)
    ),
    st.sampled_from([".pgm", ".png"]),
)
def test_a_written_map_reads_back(tmp_path_factory, cells, suffix):
    path = tmp_path_factory.mktemp("maps") / "room.yaml"
    write_map(OccupancyGrid(cells, 0.025, (-1.5, 2.0, 0.3)), path, suffix)
    grid = read_map(path)
    assert grid.cells.tolist() == cells.tolist()
    assert (grid.resolution, grid.origin) == (0.025, (-1.5, 2.0, 0.3))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"image": "gone.pgm"}, "gone.pgm: No such file"),
        ({"image": "map.yaml"}, "damaged, or is not PGM"),
        ({"resolution": None}, "'resolution' is missing"),
        ({"resolution": 0}, "resolution"),
        ({"origin": [0, 0]}, "origin"),
        ({"mode": "binary"}, "mode"),
        ({"free_thresh": 0.9}, "free_thresh must be below"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, keys, cause):
    with pytest.raises(InputError, match=cause):
        read_map(saved(tmp_path, [[0]], **keys))


def test_a_huge_image_is_refused_by_its_header(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5\n9000 9000\n255\n")
    with pytest.raises(InputError, match="limit of 16,777,216 cells"):
        read_map(saved(tmp_path, [[0]], image="huge.pgm"))


@pytest.mark.parametrize(("name", "cell"), [("f1tenth/levine", 0.05), ("turtlebot4/depot", 0.04)])
def test_public_maps_load(name, cell):
    grid = read_map(public_data(f"maps/{name}.yaml"))
    assert grid.resolution == cell
    assert (grid.cells == 0).sum() > 5 * (grid.cells == 100).sum() > 10_000
