// A vertex of the ground, as `packing.py` writes it.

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

// The colour of the grass, and further off of all that grows in it.
vec3 greenery(float range) {
    float far = smoothstep(18.0, 70.0, range);
    return decode(tint_and_sky.rgb * (1.0 - far * plants.a) + far * plants.rgb);
}
