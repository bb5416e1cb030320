// The light of entities' `Light`s, as `lamps.py` writes them. Without LAMPS, none of it is compiled.

#if LAMPS
uniform samplerBuffer lamps; // for each cell of a grid round the eye, a range of lamps; then two texels for each

ivec2 lamps_near(vec3 position) {
    ivec2 cell = ivec2(clamp(position.xz / lamp_pitch + 0.5 * lamp_cells, 0.0, lamp_cells - 0.5));
    return ivec2(texelFetch(lamps, cell.y * int(lamp_cells) + cell.x).xy);
}

// The lamps that a mirror shows, looking along `mirrored`.
vec3 lamp_glints(vec3 position, vec3 mirrored) {
    vec3 sum = vec3(0.0);
    ivec2 range = lamp_count == 0.0 ? ivec2(0) : lamps_near(position);
    for (int n = range.x; n < range.y; n += 2) {
        vec4 place = texelFetch(lamps, n);
        vec3 to = place.xyz - position;
        sum += texelFetch(lamps, n + 1).rgb * smoothstep(0.985, 1.0, dot(normalize(to), mirrored)) * fading(0.3, 1.0, length(to) / place.w);
    }
    return sum;
}

// The light that falls on a surface. It wraps round by `wrap`, from 0 to 1, as it does through leaves.
vec3 lamplight(vec3 position, vec3 normal, float wrap) {
    vec3 sum = vec3(0.0);
    if (lamp_count == 0.0) return sum;
    ivec2 range = lamps_near(position);
    for (int n = range.x; n < range.y; n += 2) {
        vec4 place = texelFetch(lamps, n);
        vec3 to = place.xyz - position;
        float gap = length(to), share = min(gap / place.w, 1.0), fade = 1.0 - share * share;
        // What is turned away gets a little too, as if from the ground round it.
        float facing = 0.12 + 0.88 * smoothstep(-0.12 - wrap, 0.55, dot(normal, to) / max(gap, 1e-3));
        sum += texelFetch(lamps, n + 1).rgb * facing * fade * fade * 1.7 / (1.0 + 14.0 * share * share);
    }
    warmth = 1.0 - 0.08 / (0.08 + sum.r + sum.g + sum.b);
    return sum / (1.0 + 0.15 * max(sum.r, max(sum.g, sum.b)));
}
#else
#define lamplight(position, normal, wrap) vec3(0.0)
#endif
