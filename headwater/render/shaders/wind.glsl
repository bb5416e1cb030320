// How far the wind pushes at a place, from about -0.3 to 1. Gusts roll over the land, and each plant flutters.

const vec3 DOWNWIND = vec3(0.8, 0.0, -0.6);

// Each rate is a whole number of turns in the 4096 s after which `time` wraps.
float wind(vec3 position, float phase) {
    float gust = textureLod(mottle, (position.xz + eye.xz) / 128.0 - vec2(4.0, -3.0) * time / 128.0, 0.0).a;
    return 2.2 * (gust - 0.38) + (0.1 + 0.3 * gust) * sin(time * 2.3010 + phase);
}
