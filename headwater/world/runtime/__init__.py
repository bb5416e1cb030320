"""Plumbing that knows nothing of land: kernels, the compile cache, worker threads, files and seeds."""
