"""Episodes, visits and crossings, from objects whose paths are given."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg import ConfigError, MovingObject, load_config
from streamseg.events.detector import EventDetector

RIGHT = {"right": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}
MIDDLE = {"middle": [[0.5, 0.2], [0.5, 0.8]]}


def thing(identity, x, y=100):
    box = (int(x) - 10, int(y) - 10, int(x) + 10, int(y) + 10)
    return MovingObject(identity, box, 400, (float(x), float(y)), (0, 0), (0, 0), 1.0, 1.0)


class Scene:
    """A 400x200 picture at 10 frames a second."""

    def __init__(self, **chosen):
        self.config, self.detector, self.frames, self.events = load_config(**chosen), EventDetector(), 0, []

    def show(self, *objects, frames=1, known=True):
        for _ in range(frames):
            events, self.counts = self.detector.update(
                objects, self.frames / 10, (200, 400), self.config, known=known
            )
            self.events += events
            self.frames += 1

    def walk(self, xs, y=100):
        for x in xs:
            self.show(thing(1, x, y))

    @property
    def types(self):
        return [event.type for event in self.events]


def test_a_walk_gives_each_kind_of_event_at_its_moment():
    scene = Scene(zones=RIGHT, lines=MIDDLE)
    scene.show(frames=10)
    scene.walk(range(105, 305, 10))
    assert scene.counts.inside == {"right": 1}
    scene.show(frames=12)
    assert [(e.type, e.timestamp, e.name, e.object_id, e.direction, e.duration) for e in scene.events] == [
        ("start", 1.0, None, None, None, None),
        ("enter", 2.0, "right", 1, None, None),
        ("cross", 2.0, "middle", 1, "right", None),
        ("leave", 2.9, "right", 1, None, 0.9),
        ("end", 2.9, None, None, None, 1.9),
    ]
    counts = scene.counts
    assert (counts.episodes, counts.visits, counts.inside) == (1, {"right": 1}, {"right": 0})
    assert counts.crossings == {"middle": {"left": 0, "right": 1}}


def test_wavering_on_a_border_is_one_event_and_going_back_is_another():
    scene = Scene(zones=RIGHT, lines=MIDDLE)
    scene.walk([150, 180, *[206, 194] * 20])
    assert scene.types == ["start", "enter", "cross"]
    scene.walk([180, 150])
    assert scene.types[3:] == ["leave", "cross"]
    assert scene.events[-1].direction == "left"


def test_passing_beyond_a_lines_end_is_no_crossing():
    scene = Scene(lines=MIDDLE)
    scene.walk(range(100, 300, 10), y=20)
    scene.walk(range(300, 100, -10))
    assert scene.counts.crossings == {"middle": {"left": 1, "right": 0}}


@pytest.mark.parametrize("ends", [[[0, 0.4], [1, 0.6]], [[1, 0.6], [0, 0.4]]])
def test_a_direction_is_the_pictures_whichever_end_comes_first(ends):
    scene = Scene(lines={"road": ends})
    for y in (20, 180):
        scene.walk([200], y)
    assert scene.counts.crossings == {"road": {"up": 0, "down": 1}}


@pytest.mark.parametrize(("frames", "known", "episodes"), [(5, True, 1), (15, True, 2), (15, False, 1)])
def test_a_short_absence_or_blindness_does_not_end_an_episode(frames, known, episodes):
    scene = Scene(zones=RIGHT)
    scene.walk([300])
    scene.show(frames=frames, known=known)
    scene.walk([300])
    assert scene.counts.episodes == scene.counts.visits["right"] == episodes


def test_a_removed_zone_is_left_and_a_moved_line_is_not_crossed():
    scene = Scene(zones=RIGHT, lines=MIDDLE)
    scene.walk([300])
    scene.config = load_config(lines={"middle": [[0.9, 0], [0.9, 1]]})
    scene.walk([300])
    assert scene.types == ["start", "enter", "leave"]
    assert scene.counts.visits == {}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.dictionaries(st.integers(1, 3), st.integers(150, 250)), st.integers(1, 12))))
def test_events_come_in_order_and_in_pairs(steps):
    scene = Scene(zones=RIGHT, lines=MIDDLE)
    for places, frames in steps:
        scene.show(*(thing(*place) for place in places.items()), frames=frames)
    scene.show(frames=12)
    assert (np.diff([event.timestamp for event in scene.events]) >= 0).all()
    began = {}
    for event in scene.events:
        key = event.name, event.object_id
        if event.type in ("start", "enter"):
            assert key not in began
            began[key] = event.timestamp
        elif event.type != "cross":
            assert event.duration == pytest.approx(event.timestamp - began.pop(key), abs=1e-5)
        assert (None, None) in began or (event.type == "end" and not began)
    assert not began


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"zones": {"door": [[0, 0], [1, 1]]}}, "zone 'door' needs 3 to 1000 corners"),
        ({"zones": {"door": [[0, 0], [640, 0], [0, 480]]}}, "zone 'door' needs .* in 0..1"),
        ({"zones": {"door": [[0, 0], [0.5, 0.5], [1, 1]]}}, "zone 'door' has no area"),
        ({"zones": [[[0, 0], [1, 0], [1, 1]]]}, "zones by name"),
        ({"lines": {"gate": [[0, 0], [0, 0]]}}, "line 'gate' has no length"),
        ({"lines": {"a\nb": [[0, 0], [1, 1]]}}, "printable"),
    ],
)
def test_a_bad_shape_is_named_in_one_line(chosen, message):
    with pytest.raises(ConfigError, match=message) as caught:
        load_config(**chosen)
    assert "\n" not in str(caught.value)


def test_shapes_come_from_toml_or_arrays_and_survive_copying(tmp_path):
    (tmp_path / "a.toml").write_text("[lines]\nmiddle = [[0.5, 0.2], [0.5, 0.8]]")
    config = load_config(tmp_path / "a.toml")
    others = load_config(lines={"middle": np.array(MIDDLE["middle"])}), pickle.loads(pickle.dumps(config))
    assert len({config, load_config(config), *others}) == 1
