"""The camera's motion, and what a rigid scene may do under it."""
