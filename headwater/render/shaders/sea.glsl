// The sea's surface: reflection and haze. The ground under it takes the water's colour by itself.
#include "frame.glsl"

#ifdef VERTEX
layout(location = 0) in vec2 corner;
out vec2 flat_position;

void main() {
    flat_position = corner * max(1.0, abs(sea_height) / 100.0);
    gl_Position = projection * vec4(flat_position.x, sea_height, flat_position.y, 1.0);
}
#endif

#ifdef FRAGMENT
#include "waves.glsl"

in vec2 flat_position;
out vec4 pixel;

void main() {
    vec3 position = vec3(flat_position.x, sea_height, flat_position.y);
    vec2 at = flat_position + eye.xz;
    vec2 ripple = texture(mottle, at / vec2(32.0, 64.0) + time / 128.0).rg - 0.5;
#if FINE
    ripple += texture(mottle, at / vec2(16.0, 8.0) - time / 64.0).ba - 0.5;
    ripple = 0.8 * ripple + 0.6 * (texture(mottle, at / vec2(4.0, 2.0) + time / 16.0).gb - 0.5);
#endif
    pixel = water_surface(position, ripple, 0.0, 1.0, 0.0);
}
#endif
