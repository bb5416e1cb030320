"""What the streaming systems share: the chunk tree, job queues and viewers."""
