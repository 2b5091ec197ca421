"""From flow and colour to the mask of what moves."""
