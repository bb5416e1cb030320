// What all water shares: its colour by depth, and its surface.

vec3 water_color(vec3 bed, float depth) {
    vec3 clear = exp(-depth * vec3(2.4, 1.05, 0.85));
    return mix(mix(DEEP_WATER, vec3(0.025, 0.25, 0.31), exp(-0.3 * depth)), bed, clear * 0.9);
}

// A surface tilted by `ripple`, with `foam` on it, ready to blend over the bed. It carries the haze for both.
vec4 water_surface(vec3 position, vec2 ripple, float foam) {
    if (submerged > 0.5) return vec4(encode(vec3(0.2, 0.5, 0.6) + ripple.x), 1.0) * exp(-length(position) / 14.0);
    vec3 direction = normalize(position), normal = normalize(vec3(ripple.x, 3.5, ripple.y));
    vec3 mirrored = reflect(direction, normal);
    mirrored.y = abs(mirrored.y) + 0.1;
    float grazing = 1.0 - abs(dot(direction, normal));
    grazing *= grazing;
    float mirror = 0.07 + 0.36 * grazing * grazing + 0.14 * smoothstep(0.66, 0.72, grazing);
    float glint = smoothstep(0.993, 0.997, dot(normalize(mirrored), sun.xyz));
    float white = max(foam, 0.7 * glint), hazy = haze(position);
    vec4 surface = mix(vec4(sqrt(sky_color(mirrored)), 1.0) * mirror, vec4(0.95, 0.98, 1.0, 1.0), white);
    return mix(surface, vec4(encode(haze_color(direction, hazy)), 1.0), hazy);
}
