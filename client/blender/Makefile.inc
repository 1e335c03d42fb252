ADDON_FILES = \
	client/blender/bakefarm/__init__.py \
	client/blender/bakefarm/account.py \
	client/blender/bakefarm/bake.py \
	client/blender/bakefarm/blender_manifest.toml \
	client/blender/bakefarm/export.py \
	client/blender/bakefarm/farm.py \
	client/blender/bakefarm/glb.py \
	client/blender/bakefarm/images.py \
	client/blender/bakefarm/lamps.py \
	client/blender/bakefarm/layers.py \
	client/blender/bakefarm/league.py \
	client/blender/bakefarm/materials.py \
	client/blender/bakefarm/meshes.py \
	client/blender/bakefarm/nodes.py \
	client/blender/bakefarm/preview.py \
	client/blender/bakefarm/report.py \
	client/blender/bakefarm/results.py \
	client/blender/bakefarm/shape.py \
	client/blender/bakefarm/ui.py \
	client/blender/bakefarm/world.py
EXTRA_DIST += $(ADDON_FILES)

# The dashboard offers the zip, so it is made, and distributed, with the dashboard's bundle.
ADDON_ZIP = $(srcdir)/web/dist/site/bakefarm-blender.zip
$(ADDON_ZIP): $(srcdir)/web/dist/site.inc
	@test -f $@ || $(srcdir)/web/bundle
dist_pkgdata_DATA = $(ADDON_ZIP)
