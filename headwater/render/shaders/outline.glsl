// The ground's bare triangles: for shadow maps, or as a wireframe coloured by level of detail.
#include "frame.glsl"

#ifdef VERTEX
#include "ground_vertex.glsl"

flat out float level;

void main() {
    vec3 position = placed().xyz;
#if WIRES
    level = dither_and_level().z;
    position *= 0.998;
#endif
    gl_Position = projection * vec4(position, 1.0);
}
#endif

#if defined(FRAGMENT) && WIRES
flat in float level;
out vec4 pixel;

void main() {
    pixel = vec4(0.5 + 0.5 * cos(level * 1.9 + vec3(0.0, 2.1, 4.2)), 1.0);
}
#elif defined(FRAGMENT)
void main() {}
#endif
