"""Scatter: where grass, trees and rocks stand, as a function of position alone."""
