"""The clock that times a stage."""

import sys
import time

thread_time = time.perf_counter if sys.platform == "win32" else time.thread_time
"""This thread's processor time. Windows counts that in steps of 15.6 ms, so there it is the wall clock."""
