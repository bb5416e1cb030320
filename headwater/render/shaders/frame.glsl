// What every program knows. Positions are relative to the eye; colours are linear until `encode`.

layout(std140) uniform Frame {
    mat4 projection;
    vec4 view_right;
    vec4 view_up;
    vec4 view_ahead;
    vec4 sun;
    vec3 eye;         // x and z wrap, so use it only to look up textures
    float time;
    float sea_height; // relative to the eye
    float submerged;  // 1 when the eye is under water
    float pixel_size; // one metre ahead
};
uniform sampler2D mottle;

const vec3 SUNLIGHT = vec3(1.3, 1.12, 0.88);
const vec3 SKYLIGHT = vec3(0.34, 0.45, 0.66);
const vec3 BOUNCE = vec3(0.66, 0.62, 0.52);
const vec3 ZENITH = vec3(0.10, 0.28, 0.72);
const vec3 HORIZON = vec3(0.58, 0.72, 0.88);
const vec3 DEEP_WATER = vec3(0.010, 0.085, 0.19);

// Linear to sRGB, within one part in 255, after a soft shoulder.
vec3 encode(vec3 color) {
    color = min(color, 0.75) + 0.25 * (1.0 - 0.25 / (0.25 + max(color - 0.75, 0.0)));
    vec3 root = sqrt(max(color, 0.0)), fourth = sqrt(root);
    return 0.662 * root + 0.684 * fourth - 0.3236 * sqrt(fourth) - 0.0225 * color;
}

vec3 sky_color(vec3 direction) {
    float low = 1.0 - clamp(direction.y, 0.0, 1.0);
    low *= low;
    float sunward = max(dot(direction, sun.xyz), 0.0);
    sunward *= sunward;
    return mix(ZENITH, HORIZON, low * low) + vec3(0.24, 0.17, 0.06) * sunward * sunward;
}

// How much of what lies at `position` is lost in haze. The air thins with height.
float haze(vec3 position) {
    float height = max(0.5 * position.y - sea_height, 0.0) / 650.0;
    return 1.0 - exp(-length(position) / 9000.0 / (1.0 + height * height));
}

vec3 haze_color(vec3 direction, float amount) {
    return mix(vec3(0.30, 0.47, 0.80), sky_color(vec3(direction.x, 0.0, direction.z)), amount);
}
