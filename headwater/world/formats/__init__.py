"""Other tools' files: heightmaps, drawings, maps and models."""
