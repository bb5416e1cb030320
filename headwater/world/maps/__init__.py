"""Maps, drawn from the fields without GL."""
