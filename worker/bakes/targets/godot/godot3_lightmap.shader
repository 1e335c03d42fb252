// A lightmapped surface, for Godot 3. godot3_import.gd makes a copy for each set of render modes.
shader_type spatial;
// The lightmap holds the sky and every bounce. Lights that you add still shine on top of it.
render_mode ambient_light_disabled;

uniform sampler2D lightmap;
uniform vec4 lightmap_region = vec4(1.0, 1.0, 0.0, 0.0); // scale, then bias
uniform float lightmap_energy = 1.0;

uniform vec4 albedo : hint_color = vec4(1.0);
uniform sampler2D texture_albedo : hint_albedo;
uniform vec4 emission : hint_color = vec4(0.0, 0.0, 0.0, 1.0);
uniform sampler2D texture_emission : hint_albedo;
uniform float emission_energy = 1.0;
uniform sampler2D texture_normal : hint_normal;
uniform float roughness = 1.0;
uniform float metallic = 0.0;
uniform float alpha_cutoff = 0.5;
uniform vec4 uv_region = vec4(1.0, 1.0, 0.0, 0.0);

// GLES2 works in gamma-encoded colours, and its lightmap is the PNG.
vec3 decoded(vec3 color) {
	return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
}

vec3 encoded(vec3 color) {
	return mix(color * 12.92, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color));
}

void fragment() {
	vec2 uv = UV * uv_region.xy + uv_region.zw;
	vec4 tint = vec4(1.0);
	//if colored: tint = COLOR;
	//if in_gamma: tint.rgb = encoded(tint.rgb);
	vec4 color = albedo * tint * texture(texture_albedo, uv);
	//if masked: if (color.a < alpha_cutoff) { discard; }
	//if blended: ALPHA = color.a;
	//if bumpy: NORMALMAP = texture(texture_normal, uv).rgb;
	ALBEDO = color.rgb;
	ROUGHNESS = roughness;
	METALLIC = metallic;
	vec3 light = texture(lightmap, UV2 * lightmap_region.xy + lightmap_region.zw).rgb;
	vec3 glow = emission.rgb * texture(texture_emission, uv).rgb;
	//if in_gamma: color.rgb = decoded(color.rgb); glow = decoded(glow); light = pow(light, vec3(2.2));
	EMISSION = color.rgb * light * lightmap_energy + glow * emission_energy;
	//if in_gamma: EMISSION = encoded(EMISSION);
}
