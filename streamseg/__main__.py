"""`python -m streamseg`."""

from .cli import main

main()
