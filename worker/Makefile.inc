include worker/agent/Makefile.inc

# The baker: everything below the agent. Each folder adds its files and the libraries it calls.
noinst_LIBRARIES += libbaker.a
libbaker_a_SOURCES =
BAKER_LIBS = libbaker.a $(COMMON_LIBS)

include worker/base/Makefile.inc
include worker/formats/Makefile.inc
include worker/input/Makefile.inc
include worker/scene/Makefile.inc
include worker/gltf/Makefile.inc
include worker/league/Makefile.inc
include worker/atlas/Makefile.inc
include worker/trace/Makefile.inc
include worker/light/Makefile.inc
include worker/task/Makefile.inc
include worker/bakes/Makefile.inc
include worker/gi2d/Makefile.inc
include worker/bakes/targets/Makefile.inc
