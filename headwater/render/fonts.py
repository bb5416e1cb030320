"""The fonts of the window's text. Of each list, the first that is installed is used."""

SANS = ("DejaVu Sans", "Segoe UI", "Helvetica Neue", "sans-serif")
MONOSPACE = ("DejaVu Sans Mono", "Consolas", "Menlo", "monospace")
