"""Brushes, for `World.edit`. To place a landmark, edit with `hw.shapes.Landmark`.

>>> import headwater as hw
>>> mound = hw.brushes.Raise((10, 20), radius=8, amount=2)
"""

from headwater.world.editing.brushes import Flatten, Lower, Paint, Raise, RemoveLandmark, SetLevel, Smooth

__all__ = ["Flatten", "Lower", "Paint", "Raise", "RemoveLandmark", "SetLevel", "Smooth"]
