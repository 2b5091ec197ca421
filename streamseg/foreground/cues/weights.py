"""How much each cue counts, in log-odds per unit. docs/how-it-works.md says what each one measures."""

MOTION = {
    "speed": 2.3,
    "outline": 0.58,
    "outline_now": 0.53,
    "gate": 2.05,
    "strays": 0.25,
    "parallax": -0.65,
    "strays_in_parallax": 0.55,
    "border": -2.7,
    "change": 1.3,
    "known": -7.0,
    "steady_change": 0.65,
    "steady": 1.5,
    "bias": -7.6,
    "nearer": -1.6,
    "creep": 1.5,
}
"""Whether a superpixel is seen to move."""

SHAPE = {
    "colour": 0.57,
    "place": 1.48,
    "colour_nearby": 1.0,
    "outline": 0.44,
    "gate": 1.6,
    "change": 0.9,
    "known": -1.8,
    "spot_in_parallax": 0.5,
    "colour_in_parallax": -0.2,
    "parallax": 1.65,
    "bias": -1.6,
    "nearer": -1.1,
    "creep": 1.2,
    "inertia": 1.2,
}
"""Whether it is part of something that moves."""

PIXEL = {"belief": 0.92, "colour": 0.65, "change": 0.6, "bias": -1.0}
"""Whether a pixel is, where the background is unknown."""

STEADY = {"colour": 0.8, "change": 1.9, "wide_change": 1.1, "bias": -7.4}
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

CONFIDENCE = {
    "colour": 0.2,
    "change": 0.55,
    "gate": 1.0,
    "strays": 0.7,
    "outline": 0.3,
    "border": -2.0,
    "size": 0.7,
    "time": 0.1,
    "bias": -1.2,
}
"""Whether an accepted region is mostly a true object."""

OBJECT = {
    "steady_change": 1.1,
    "strays": 0.7,
    "rigid": -1.0,
    "outline": 1.2,
    "size": 0.9,
    "time": 0.7,
    "bias": -1.5,
    "nearer": -6.0,
    "parallax": -0.9,
    "strays_in_parallax": 0.7,
}
"""Whether a region is a moving object. "size" and "time" weigh logarithms of its area and age."""
