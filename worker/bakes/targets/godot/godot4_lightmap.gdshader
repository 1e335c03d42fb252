// A lightmapped surface, for Godot 4. godot4_import.gd makes a copy for each set of render modes.
shader_type spatial;
// The lightmap holds the sky and every bounce. Lights that you add still shine on top of it.
render_mode ambient_light_disabled;

uniform sampler2D lightmap : filter_linear, repeat_disable;
uniform vec4 lightmap_region = vec4(1.0, 1.0, 0.0, 0.0); // scale, then bias
uniform float lightmap_energy = 1.0;

uniform vec4 albedo : source_color = vec4(1.0);
uniform sampler2D texture_albedo : source_color, hint_default_white;
uniform vec4 emission : source_color = vec4(0.0, 0.0, 0.0, 1.0);
uniform sampler2D texture_emission : source_color, hint_default_white;
uniform float emission_energy = 1.0;
uniform sampler2D texture_normal : hint_normal;
uniform float roughness = 1.0;
uniform float metallic = 0.0;
uniform float alpha_cutoff = 0.5;
uniform vec4 uv_region = vec4(1.0, 1.0, 0.0, 0.0);

void fragment() {
	vec2 uv = UV * uv_region.xy + uv_region.zw;
	vec4 color = albedo * texture(texture_albedo, uv);
	//if colored: color *= COLOR;
	//if masked: if (color.a < alpha_cutoff) { discard; }
	//if blended: ALPHA = color.a;
	//if bumpy: NORMAL_MAP = texture(texture_normal, uv).rgb;
	ALBEDO = color.rgb;
	ROUGHNESS = roughness;
	METALLIC = metallic;
	vec3 light = texture(lightmap, UV2 * lightmap_region.xy + lightmap_region.zw).rgb;
	EMISSION = color.rgb * light * lightmap_energy
			+ emission.rgb * texture(texture_emission, uv).rgb * emission_energy;
}
