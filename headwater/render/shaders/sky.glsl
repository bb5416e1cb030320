// The sky, with its sun, moon, stars and clouds.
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

// How tall the cloud is over a place, as a share of the layer; negative between clouds.
float cloud_top(vec2 at) {
    return 4.6 * (texture(mottle, at).r - 0.6);
}

vec3 cloud_color(float sunny, vec3 direction) {
    vec3 shade = 0.4 * horizon + 0.36 * skylight + 0.06 * sunlight;
    return shade + sunny * (0.36 * sunlight + 0.6 * glow * max(dot(direction, sun), 0.0));
}

// Add cumulus with flat bases. The ray marches up through slices of the layer, and each slice's outline is smaller.
vec3 with_clouds(vec3 sky, vec3 direction) {
    vec2 way = direction.xz / (abs(direction.y) + 0.11) * 0.085, drift = vec2(0.31, 0.1) + time / 4096.0;
    vec4 cloud = vec4(0.0);
#if FINE
    const int SLICES = 14;
    float jitter = fract(52.98 * fract(dot(gl_FragCoord.xy, vec2(0.06711, 0.005837))));
    float before = -1.0;
    for (int slice = 0; slice < SLICES; slice++) {
        float up = (float(slice) + 0.5 * jitter) / float(SLICES);
        vec2 at = way * (1.0 + 0.2 * up * (1.0 - 0.6 * abs(direction.y))) + drift;
        vec2 billows = texture(mottle, (way + drift) * 5.0 + 0.35 * 5.0 * (at - way - drift) + up * 0.02).gb - 0.5;
        float top = cloud_top(at), inside = top - up * up * 0.8 - 0.06 * (1.0 - up) + billows.x * clamp(1.0 + 4.0 * top, 0.0, 1.0);
        float sunny = 0.3 + 1.1 * up + 0.75 * (top - cloud_top(at + light.xz * 0.008)) - 0.75 * inside + 0.5 * billows.y;
        // An edge is as soft as the step from the last slice is long, so that the slices' outlines run together.
        float blur = slice == 0 ? 0.0 : 0.7 * abs(inside - before);
        cloud += vec4(cloud_color(clamp(sunny, 0.0, 1.0), direction), 1.0) * 0.55 * smoothstep(-blur, 0.3 + blur, inside) * (1.0 - cloud.a);
        before = inside;
    }
#else
    float billow = texture(mottle, (way + drift) * 5.0).g - 0.5;
    float base = cloud_top(way + drift) + billow, top = cloud_top(way * 1.07 + drift) + billow;
    cloud = vec4(cloud_color(clamp(0.85 - 1.1 * base + 0.55 * top, 0.0, 1.0), direction), 1.0) * smoothstep(0.04, 0.3, max(base, top - 0.1));
#endif
    cloud *= smoothstep(0.0, 0.2, direction.y);
    return sky * (1.0 - cloud.a) + cloud.rgb;
}

float stars(vec3 direction) {
    vec3 cell = floor(direction * 160.0), spot = fract(cell * vec3(0.1031, 0.1173, 0.0973));
    spot = fract((spot + dot(spot, spot.yzx + 31.3)) * (spot.zxy + 17.7));
    return step(0.97, spot.x) * spot.y * fading(0.05, 0.3, length(direction * 160.0 - cell - 0.5));
}

void main() {
    vec3 direction = normalize(ray);
    float from_sun = 1.0 - dot(direction, sun), from_moon = 2.0 - from_sun;
    vec3 color = sky_color(direction) + (1.0 - night) * sunlight * (0.0009 / (from_sun + 0.002) + 6.0 * fading(3e-4, 4e-4, from_sun));
    color += night * vec3(0.8, 0.85, 1.0) * (fading(2.4e-4, 3e-4, from_moon) + 0.0002 / (from_moon + 0.002) + stars(direction) * min(4.0 * direction.y, 1.0));
    color = with_clouds(color, direction);
    // Under the sea plane, which is drawn over this, there is only deep water.
    if (direction.y < -1e-3 || submerged > 0.5) color = DEEP_WATER * daylight();
    pixel = vec4(encode(color), 1.0);
}
#endif
