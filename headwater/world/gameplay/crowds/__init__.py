"""Thousands of agents that follow flow fields."""
