"""How much each cue counts, in log-odds per unit. docs/how-it-works.md says what each one measures."""

MOTION = {
    "speed": 1.8,
    "outline": 0.5,
    "outline_now": 0.53,
    "gate": 2.35,
    "strays": 0.35,
    "parallax": -0.65,
    "strays_in_parallax": 0.77,
    "border": -2.25,
    "change": 1.5,
    "known": -6.5,
    "steady_change": 0.65,
    "steady": 1.5,
    "bias": -7.5,
}
"""Whether a superpixel is seen to move."""

SHAPE = {
    "colour": 0.55,
    "place": 1.4,
    "colour_nearby": 0.86,
    "outline": 0.38,
    "gate": 1.5,
    "change": 0.8,
    "known": -1.8,
    "spot_in_parallax": 0.5,
    "colour_in_parallax": -0.2,
    "parallax": 1.2,
    "bias": -1.6,
}
"""Whether it is part of something that moves."""

PIXEL = {"belief": 0.95, "colour": 0.18, "change": 0.6, "bias": -0.5}
"""Whether a pixel is, where the background is unknown."""

STEADY = {"belief": 0.0, "colour": 0.45, "change": 0.7, "wide_change": 2.4, "gate": 2.2, "bias": -9.3}
"""The same, where the background is well known."""

SHIELD = {
    "speed": 4.0,
    "outline": 0.8,
    "outline_now": 0.5,
    "gate": 2.4,
    "parallax": -0.85,
    "strays_in_parallax": 0.9,
    "bias": -7.5,
}
"""Whether the background model should look away. It must not depend on that model."""

OBJECT = {"steady_change": 0.9, "strays": 0.7, "outline": 1.2, "size": 0.9, "time": 0.5, "bias": -1.2}
"""Whether a region is a moving object. "size" and "time" weigh logarithms of its area and age."""
