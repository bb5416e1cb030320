"""Finite ground on an irregular graph of quads."""
