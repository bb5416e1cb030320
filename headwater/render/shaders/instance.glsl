// One prop, as `prop_store.py` writes it. Whole numbers are packed into floats, which hold 24 bits.

uniform samplerBuffer instances;

struct Instance {
    vec3 root;
    vec3 scale;
    vec4 pose; // a quaternion; or for an impostor its middle, half width, half height and picture
    vec3 tint;
    vec2 shows;
    float stride;
};

// How far towards the light a prop's leaves look up the shadow map, so that they do not all shadow themselves.
float lift_of(Instance prop, float half_width) {
    return 0.5 * half_width * abs(prop.scale.x);
}

vec3 turned(vec4 q, vec3 v) {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

Instance instance(int index) {
    vec4 a = texelFetch(instances, 3 * index), c = texelFetch(instances, 3 * index + 2);
    vec3 tint = vec3((ivec3(c.y) >> ivec3(0, 8, 16)) & 255) / 128.0;
    vec2 shows = vec2((ivec2(c.z) >> ivec2(0, 8)) & 255) / 255.0;
    return Instance(a.xyz, vec3(a.w, c.x, c.w), texelFetch(instances, 3 * index + 1), tint, shows, float((int(c.z) >> 16) - 128) / 127.0);
}
