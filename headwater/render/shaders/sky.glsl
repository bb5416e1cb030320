#include "frame.glsl"

#ifdef VERTEX
layout(location = 0) in vec2 corner;
out vec3 ray;

void main() {
    ray = view_ahead.xyz + view_right.xyz * corner.x + view_up.xyz * corner.y;
    gl_Position = vec4(corner, 1.0, 1.0);
}
#endif

#ifdef FRAGMENT
in vec3 ray;
out vec4 pixel;

vec3 with_clouds(vec3 sky, vec3 direction) {
    vec2 at = direction.xz / (abs(direction.y) + 0.16) * 0.085 + time / 4096.0;
    float density = texture(mottle, at).r;
#if FINE
    density += 0.16 * (texture(mottle, at * 4.0).g - 0.5);
    float lit = clamp(0.7 + 5.0 * (density - texture(mottle, at + sun.xz * 0.008).r), 0.0, 1.0);
#else
    float lit = 1.0 - 0.7 * smoothstep(0.65, 0.9, density);
#endif
    float cover = smoothstep(0.58, 0.72, density) * smoothstep(0.015, 0.16, direction.y);
    return mix(sky, mix(vec3(0.62, 0.69, 0.82), vec3(1.15, 1.1, 1.02), lit), cover);
}

void main() {
    vec3 direction = normalize(ray);
    float from_sun = 1.0 - dot(direction, sun.xyz);
    vec3 color = sky_color(direction) + SUNLIGHT * (0.0012 / (from_sun + 0.002) + 3.0 * smoothstep(4e-4, 3e-4, from_sun));
    color = with_clouds(color, direction);
    // Under the sea plane, which is drawn over this, there is only deep water.
    if (direction.y < -1e-3 || submerged > 0.5) color = DEEP_WATER;
    pixel = vec4(encode(color), 1.0);
}
#endif
