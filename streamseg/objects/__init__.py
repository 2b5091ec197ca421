"""From a mask to objects with lasting ids."""
