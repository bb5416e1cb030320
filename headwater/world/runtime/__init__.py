"""Infrastructure with no terrain in it: kernels, the compile cache, worker threads, files and seeds."""
