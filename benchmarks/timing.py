"""Timing, and the peer that several benchmarks compare with."""

import time

import numpy as np
from pyfastnoiselite.pyfastnoiselite import FastNoiseLite, FractalType, NoiseType

X, Z = (axis.ravel() * 2.0 for axis in np.meshgrid(np.arange(512), np.arange(512)))
"""A lattice of 2 m cells. FastNoiseLite branches, and is twice as quick on it as on random points."""


def best_times(*jobs, rounds=9):
    """The least seconds that each job took. They take turns, so that a noisy machine affects all alike."""
    best = [np.inf] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            started = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - started)
    return best


def fast_noise_lite(octaves, *axes):
    """A job that samples FastNoiseLite's OpenSimplex2S at the points."""
    noise, points = FastNoiseLite(1), np.array(axes, np.float32)
    noise.noise_type, noise.frequency = NoiseType.NoiseType_OpenSimplex2S, 0.01
    if octaves > 1:
        noise.fractal_type, noise.fractal_octaves = FractalType.FractalType_FBm, octaves
    return lambda: noise.gen_from_coords(points)
