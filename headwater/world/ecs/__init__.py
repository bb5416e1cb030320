"""Entities, events and the schedule of systems."""
