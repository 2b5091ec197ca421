"""How much each cue counts, in log-odds per unit."""

MOTION = {
    "speed": 2.2,
    "outline": 0.8,
    "outline_now": 0.5,
    "gate": 2.4,
    "strays": 0.1,
    "parallax": -0.85,
    "strays_in_parallax": 0.9,
    "border": -1.5,
    "change": 1.1,
    "known": -4.6,
    "known_change": 1.5,
    "bias": -8.0,
}
SHAPE = {
    "colour": 0.5,
    "place": 1.8,
    "colour_nearby": 0.8,
    "outline": 0.22,
    "gate": 1.34,
    "change": 0.5,
    "known": -1,
    "bias": -0.1,
}
PIXEL = {"belief": 1.0, "bias": 0.3}
OBJECT = {"belief": 1.0, "bias": 3}
