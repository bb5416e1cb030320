"""Speed and memory, each beside a peer where there is one. Run `python3 dev.py bench [NAME ...]`."""
