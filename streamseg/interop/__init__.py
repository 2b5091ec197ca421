"""Conversions to and from the types of other libraries. None of them is a dependency."""
