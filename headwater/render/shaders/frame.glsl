// The uniforms and functions that every program shares. Positions are relative to the eye; colours are linear until `encode`.

layout(std140) uniform Frame {
    mat4 projection;
    vec4 view_right;
    vec4 view_up;
    vec4 view_ahead;
    vec3 light;       // towards the sun, or at night the moon
    vec3 sun;
    vec3 eye;         // x and z wrap, so use it only to look up textures
    float time;
    float sea_height; // relative to the eye
    float submerged;  // 1 when the eye is under water
    float pixel_size; // metres, at one metre ahead
    float night;
    vec3 sunlight;
    vec3 skylight;
    vec3 bounce;
    vec3 zenith;
    vec3 horizon;
    vec3 glow;
    vec3 near_haze;
    mat4 shadow_spaces[4];
    vec4 shadow_reaches;
    vec4 shadow_texels; // metres
    vec4 land_map;      // where the eye is on `land_light`, and that for each metre
    vec3 paving;        // the x, z and radius of the circle in which paths are paved
    float land_pitch;   // metres between the texels of `land_light`
    float lamp_count; // 0 if there are none
    float lamp_pitch; // metres across a cell of their grid
    float lamp_cells; // along its side
};
uniform sampler2D mottle;

const vec3 DEEP_WATER = vec3(0.010, 0.085, 0.19);

// Dims snow close by, so that sunlit drifts are not all one white. Far snow is bright, or it would be lost in the sky.
vec3 snow_tone(float range) {
    return mix(vec3(0.5, 0.55, 0.64), vec3(1.0, 0.97, 0.93), smoothstep(600.0, 4000.0, range));
}

// A `smoothstep` from 1 down to 0. GLSL leaves one with reversed edges undefined.
float fading(float start, float end, float value) {
    return 1.0 - smoothstep(start, end, value);
}

// sRGB to linear, within a fifth of one part in 255.
vec3 decode(vec3 srgb) {
    vec3 t = (srgb + 0.055) / 1.055, root = sqrt(t);
    return mix(srgb / 12.92, t * t * (0.0806 + 1.0504 * root - 0.131 * t), step(0.04045, srgb));
}

float warmth = 0.0; // how far lamps light what is being shaded, from 0 to 1

// Linear to sRGB, within one part in 255, after a soft shoulder. At night colours drain to blue, except by lamplight.
vec3 encode(vec3 color) {
    color = mix(color, dot(color, vec3(0.3, 0.5, 0.2)) * vec3(0.55, 0.95, 1.9), 0.55 * night * (1.0 - warmth));
    color = min(color, 0.75) + 0.25 * (1.0 - 0.25 / (0.25 + max(color - 0.75, 0.0)));
    vec3 root = sqrt(max(color, 0.0)), fourth = sqrt(root);
    return max(0.662 * root + 0.684 * fourth - 0.3236 * sqrt(fourth) - 0.0225 * color, min(12.92 * color, 0.04));
}

#include "lamps.glsl"

// The light on open, level ground, where noon is about 1.
vec3 daylight() {
    return 0.55 * sunlight * light.y + 0.8 * skylight;
}

vec3 sky_color(vec3 direction) {
    float low = 1.0 - clamp(direction.y, 0.0, 1.0);
    low *= low;
    float sunward = 0.5 + 0.5 * dot(direction, sun);
    sunward *= sunward;
    sunward *= sunward;
    return mix(zenith, horizon, low * (0.25 + 0.75 * low * low)) + glow * sunward * sunward * (0.3 + 0.7 * low);
}

// How much of what lies at `position` is lost in haze. The air thins with height.
float haze(vec3 position) {
    float height = max(0.5 * position.y - sea_height, 0.0) / 650.0;
    // Mist lies in the valleys, seen from above them, and most when the sun is low.
    float low = max(position.y - sea_height, 0.0) / 110.0, above = clamp(-position.y / 250.0, 0.0, 1.0);
    float mist = above * (1.1 - clamp(1.6 * sun.y, 0.0, 0.95)) / (1.0 + low * low);
    return 1.0 - exp(-length(position) / 6500.0 * (1.0 / (1.0 + height * height) + mist));
}

vec3 haze_color(vec3 direction, float amount) {
    return mix(near_haze, sky_color(vec3(direction.x, 0.0, direction.z)), 0.08 + 0.92 * amount * amount * amount);
}

// The haze on a bed under water. The surface normally carries it, but far away loses the depth test to a shallow bed.
float bed_haze(float haze, float depth, float range) {
    float lost = fading(0.0, range * range / 2e6 * 0.3 / -projection[3][2], depth); // a near plane further out gives finer depth
    // Thick haze may be applied twice to shallows. On a deep bed that would show where the world's ground ends.
    return haze * max(lost, smoothstep(0.45, 0.8, haze) * fading(4.0, 16.0, depth));
}

// The colour of the haze in front of `position`, and its opacity.
vec4 air_at(vec3 position) {
    if (submerged > 0.5) return vec4(DEEP_WATER * daylight(), 1.0 - exp(-length(position) / 22.0));
    float amount = haze(position);
    return vec4(haze_color(normalize(position), amount), amount);
}

#ifdef FRAGMENT
// Whether this pixel is outside the dither range `shows`. A replacement takes the rest of the range, so each pixel is drawn once.
bool dissolved(vec2 shows) {
    float dither = fract(52.98 * fract(dot(gl_FragCoord.xy, vec2(0.06711, 0.005837))));
    return dither < shows.x || dither >= shows.y;
}
#endif
