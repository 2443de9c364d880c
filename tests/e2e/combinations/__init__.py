"""Features together.

cases.py makes up the cases, ways.py sets a project up for each, user.py gives its commands, and oracle.py judges them.
"""
