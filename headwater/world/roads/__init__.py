"""Lay roads between places."""
