// A vertex of the ground, as `vertex_packing.py` writes it.

layout(location = 0) in vec4 local_and_depth;
layout(location = 1) in vec4 normal_and_hem;
layout(location = 2) in vec4 tint_and_sky;
layout(location = 3) in vec4 layers_a;
layout(location = 4) in vec2 layers_b;
layout(location = 5) in float slot;
layout(location = 6) in vec4 plants; // their wash, premultiplied
uniform samplerBuffer slots;         // for each chunk: its origin and skirt floor; then its dither range and level

// The vertex's position, and how far it hangs under the ground if it is the foot of a skirt.
vec4 placed() {
    vec4 place = texelFetch(slots, 2 * int(slot));
    float drop = normal_and_hem.w > 0.5 ? local_and_depth.y - place.w : 0.0;
    return vec4(local_and_depth.xyz - vec3(0.0, drop, 0.0) + place.xyz, drop);
}

vec3 dither_and_level() {
    return texelFetch(slots, 2 * int(slot) + 1).xyz;
}

#if defined(FINE) && FINE
const float WOODS_END = 1700.0;
#else
const float WOODS_END = 800.0;
#endif

// How much of the ground is under a wood that is too far off to be drawn tree by tree.
float canopy(float range) {
    return smoothstep(0.3, 0.55, plants.a) * smoothstep(0.4 * WOODS_END, WOODS_END, range);
}

// Sand and rock take on a ground colour that is strongly red, as a desert's is.
vec3 redness() {
    return mix(vec3(1.0), vec3(0.78, 0.4, 0.25), smoothstep(0.06, 0.26, tint_and_sky.r - tint_and_sky.g));
}

// The colour of the grass, and further off of all that grows in it.
vec3 greenery(float range) {
    float far = smoothstep(18.0, 70.0, range);
    vec3 mixed = tint_and_sky.rgb * (1.0 - far * plants.a) + far * plants.rgb;
    return decode(mix(mixed, plants.rgb / max(plants.a, 0.01), canopy(range)));
}
