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
in vec2 flat_position;
out vec4 pixel;

void main() {
    vec3 position = vec3(flat_position.x, sea_height, flat_position.y);
    vec3 direction = normalize(position);
    vec2 at = flat_position + eye.xz;
    vec2 ripple = texture(mottle, at / vec2(32.0, 64.0) + time / 128.0).rg - 0.5;
#if FINE
    ripple += texture(mottle, at / vec2(16.0, 8.0) - time / 64.0).ba - 0.5;
#endif
    vec3 normal = normalize(vec3(ripple.x, 4.0, ripple.y));
    vec3 mirrored = reflect(direction, normal);
    mirrored.y = abs(mirrored.y) + 0.06;
    float grazing = 1.0 - abs(dot(direction, normal));
    float mirror = 0.05 + 0.55 * grazing * grazing * grazing * grazing;
    float glint = smoothstep(0.992, 0.999, dot(normalize(mirrored), sun.xyz));
    vec4 surface = vec4(encode(sky_color(mirrored) + 4.0 * SUNLIGHT * glint), 1.0) * max(mirror, 0.5 * glint);

    float hazy = haze(position);
    vec4 air = vec4(encode(haze_color(direction, hazy)), 1.0);
    pixel = mix(surface, air, hazy);
    if (submerged > 0.5) pixel = vec4(encode(vec3(0.2, 0.5, 0.6) + ripple.x), 1.0) * exp(-length(position) / 14.0);
}
#endif
