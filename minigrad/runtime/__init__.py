"""Running a graph. Read `schedule.py`, then `interpreter.py`, then `session.py`.

The interpreter defines what a run means. The `compiler` package reaches the same results sooner.
"""
