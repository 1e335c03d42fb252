AM_CXXFLAGS += $(OPENEXR_CFLAGS)
BAKER_LIBS += $(STB_LIBS) $(WEBP_LIBS) $(OPENEXR_LIBS) -lstdc++
libbaker_a_SOURCES += \
	worker/formats/image_read.c worker/formats/image_read.h \
	worker/formats/image_read_exr.cpp worker/formats/image_read_float.h \
	worker/formats/image_read_hdr.c \
	worker/formats/srgb.h \
	worker/formats/tone.c worker/formats/tone.h

BAKER_LIBS += $(TINYEXR_LIBS) $(DEFLATE_LIBS) $(ZSTD_LIBS) $(ZLIB_LIBS)
libbaker_a_SOURCES += \
	worker/formats/image_write.c worker/formats/image_write.h \
	worker/formats/ktx2.c worker/formats/ktx2.h \
	$(GAME_FILE_SOURCES)

# What the command needs too, for inspect and sample. It calls no library but libdeflate.
GAME_FILE_SOURCES = \
	worker/formats/image_write_png.c \
	worker/formats/json_vector.h \
	worker/formats/lightgrid_file.c worker/formats/lightgrid_file.h \
	worker/formats/probe_file.c worker/formats/probe_file.h \
	worker/formats/cursor.h \
	worker/formats/writer.h
