libbaker_a_SOURCES += \
	worker/bakes/bounce.c worker/bakes/bounce.h \
	worker/bakes/checks/checks.c worker/bakes/checks/checks.h \
	worker/bakes/checks/facing.c worker/bakes/checks/flipped.c \
	worker/bakes/checks/glass.c \
	worker/bakes/checks/lamps.c \
	worker/bakes/checks/needs.c \
	worker/bakes/checks/parts.h \
	worker/bakes/checks/rooms.c \
	worker/bakes/chosen.c worker/bakes/chosen.h \
	worker/bakes/effort.c worker/bakes/effort.h \
	worker/bakes/job.c worker/bakes/job.h \
	worker/bakes/lattice/box.c worker/bakes/lattice/box.h \
	worker/bakes/lattice/fill.c \
	worker/bakes/lattice/finish.c \
	worker/bakes/lattice/footing.c \
	worker/bakes/lattice/lattice.h \
	worker/bakes/lattice/point.h \
	worker/bakes/lattice/sample.c \
	worker/bakes/lightgrid/ground.c worker/bakes/lightgrid/ground.h \
	worker/bakes/lightgrid/lightgrid.c worker/bakes/lightgrid/lightgrid.h \
	worker/bakes/lightgrid/request.c worker/bakes/lightgrid/request.h \
	worker/bakes/lightgrid/wiki.c worker/bakes/lightgrid/wiki.h \
	worker/bakes/lightmap/atlas_stage.c \
	worker/bakes/lightmap/borders.c worker/bakes/lightmap/borders.h \
	worker/bakes/lightmap/buried.c worker/bakes/lightmap/buried.h \
	worker/bakes/lightmap/coarse.c worker/bakes/lightmap/coarse.h \
	worker/bakes/lightmap/encode.c worker/bakes/lightmap/encode.h \
	worker/bakes/lightmap/finished.c worker/bakes/lightmap/finished.h \
	worker/bakes/lightmap/images.h \
	worker/bakes/lightmap/layer.c worker/bakes/lightmap/layer.h \
	worker/bakes/lightmap/lightmap.h \
	worker/bakes/lightmap/links.c \
	worker/bakes/lightmap/mask.c worker/bakes/lightmap/mask.h \
	worker/bakes/lightmap/merge.c worker/bakes/lightmap/merge.h \
	worker/bakes/lightmap/neural.c worker/bakes/lightmap/neural.h \
	worker/bakes/lightmap/page.c worker/bakes/lightmap/page.h \
	worker/bakes/lightmap/page_stage.c \
	worker/bakes/lightmap/patch.c worker/bakes/lightmap/patch.h \
	worker/bakes/lightmap/raster.c \
	worker/bakes/lightmap/refine.c worker/bakes/lightmap/refine.h \
	worker/bakes/lightmap/seams.c worker/bakes/lightmap/seams.h \
	worker/bakes/lightmap/shade.c worker/bakes/lightmap/shade.h \
	worker/bakes/lightmap/sharp.c worker/bakes/lightmap/sharp.h \
	worker/bakes/lightmap/sheet.h \
	worker/bakes/lightmap/stitch.c worker/bakes/lightmap/stitch.h \
	worker/bakes/lightmap/texel_stage.c \
	worker/bakes/league/league.h worker/bakes/league/lighting.c worker/bakes/league/mod.c \
	worker/bakes/league/pages.c \
	worker/bakes/loaded.c worker/bakes/loaded.h \
	worker/bakes/preview/camera.c worker/bakes/preview/camera.h \
	worker/bakes/preview/glance.c worker/bakes/preview/glance.h \
	worker/bakes/preview/live_preview.c worker/bakes/preview/live_preview.h \
	worker/bakes/preview/sketch.c worker/bakes/preview/sketch.h \
	worker/bakes/preview/thumbnail.c worker/bakes/preview/thumbnail.h \
	worker/bakes/probes/listed.c worker/bakes/probes/listed.h \
	worker/bakes/probes/probes.c worker/bakes/probes/probes.h \
	worker/bakes/probes/squeeze.c worker/bakes/probes/squeeze.h \
	worker/bakes/shadowmap/shadowmap.c worker/bakes/shadowmap/shadowmap.h \
	worker/bakes/shadowmap/view.c worker/bakes/shadowmap/view.h \
	worker/bakes/stages.c worker/bakes/stages.h \
	worker/bakes/survey.c worker/bakes/survey.h \
	worker/bakes/volume/dering.c worker/bakes/volume/dering.h \
	worker/bakes/volume/volume.c worker/bakes/volume/volume.h \
	worker/bakes/upload.c worker/bakes/upload.h
