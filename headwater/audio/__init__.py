"""Mix what a listener hears, as samples. Nothing here needs an audio device."""
