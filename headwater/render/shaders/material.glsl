// The surface of a part of a model, as `model_pass.py` sets it.

uniform sampler2D base_texture;     // sRGB, times its alpha
uniform sampler2D emissive_texture;
uniform vec4 material[2];           // the emission and whether it is unlit; the range of alphas to draw, how leafy, and whether alpha counts

// The linear colour and the alpha at a point, given the vertices' sRGB shade.
vec4 base_color(vec2 uv, vec4 shade) {
    vec4 texel = texture(base_texture, uv);
    vec2 across = dFdx(uv) * vec2(textureSize(base_texture, 0)), down = dFdy(uv) * vec2(textureSize(base_texture, 0));
    // Mipmaps average a leaf's edge away, so its alpha is raised with their level.
    float level = 0.5 * log2(max(max(dot(across, across), dot(down, down)), 1.0));
    float alpha = min(texel.a * (1.0 + 0.22 * level * material[1].z), 1.0) * shade.a;
    return vec4(decode(min(texel.rgb / max(texel.a, 1e-3), 1.0)) * decode(shade.rgb), mix(1.0, alpha, material[1].w));
}

bool is_cut_out(float alpha) {
    return alpha < material[1].x || alpha >= material[1].y;
}
