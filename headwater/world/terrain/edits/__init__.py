"""The edits that reach each chunk, and how they change its cells."""
