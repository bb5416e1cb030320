"""Noise, and graphs of it that one kernel runs."""
