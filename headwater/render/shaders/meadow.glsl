// What grass and the ground under it share, so that the one fades into the other.

// Patches of warmer and cooler green. `broad` is the mottle at 128 m, from -0.5 to 0.5.
vec3 meadow(vec3 tint, vec4 broad) {
    float straw = smoothstep(0.02, 0.24, broad.r), lush = smoothstep(0.0, 0.26, broad.b);
    return tint * (1.0 + vec3(0.38, 0.16, -0.08) * straw - vec3(0.26, 0.14, 0.02) * lush);
}
