"""From objects to episodes, visits to zones and crossings of lines."""
