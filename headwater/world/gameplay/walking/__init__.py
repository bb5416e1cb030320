"""Move an upright body over triangles."""
