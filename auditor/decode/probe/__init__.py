"""Runs a user's factory in a process of its own, and reports what it yields.

The interpreter may be the team's, with nothing of ours installed. So this package needs only the standard library of
Python 3.9, imports its own modules relatively, and sends plain values.
"""
