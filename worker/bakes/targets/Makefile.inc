LOADER_FILES = \
	worker/bakes/targets/bevy/bakefarm.rs \
	worker/bakes/targets/godot/godot3_export.gd \
	worker/bakes/targets/godot/godot3_import.gd \
	worker/bakes/targets/godot/godot3_lightmap.shader \
	worker/bakes/targets/godot/godot4_import.gd \
	worker/bakes/targets/godot/godot4_lightmap.gdshader \
	worker/bakes/targets/threejs/bakefarm.js \
	worker/bakes/targets/unity/BakefarmLightmaps.cs

# As sources, the loaders count towards the baker's version.
libbaker_a_SOURCES += $(LOADER_FILES) \
	worker/bakes/targets/preview.h \
	worker/bakes/targets/preview_file.c \
	worker/bakes/targets/preview_page.c \
	worker/bakes/targets/targets.c worker/bakes/targets/targets.h

LOADER_TABLE = worker/bakes/targets/loaders.inc
BUILT_SOURCES += $(LOADER_TABLE)
CLEANFILES += $(LOADER_TABLE)
worker/bakes/targets/targets.$(OBJEXT): $(LOADER_TABLE)
$(LOADER_TABLE): $(LOADER_FILES) worker/bakes/targets/$(am__dirstamp)
	$(AM_V_GEN)for file in $(addprefix $(srcdir)/,$(LOADER_FILES)); do \
		folder=$${file%/*}; \
		echo "{\"$${folder##*/}\", \"$${file##*/}\", (const uint8_t[]){"; \
		od -An -v -tu1 $$file | sed 's/[0-9][0-9]*/&,/g'; \
		echo "}, $$(wc -c <$$file)},"; \
	done >$@
