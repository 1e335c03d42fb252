#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputFile.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>
#include <stdexcept>
#include <vector>

extern "C" {
#include "common/memory.h"
#include "worker/formats/image_read.h"
#include "worker/formats/image_read_float.h"
}

namespace
{

using Pixels = std::unique_ptr<float[], decltype(&free)>;

class MemoryStream : public Imf::IStream
{
  public:
    explicit MemoryStream(struct bytes file) : Imf::IStream("EXR"), file_(file)
    {
    }
    bool read(char out[], int count) override
    {
        if (count < 0 || at_ > file_.size || static_cast<size_t>(count) > file_.size - at_)
            throw std::runtime_error("The file is cut short.");
        memcpy(out, file_.data + at_, count);
        at_ += count;
        return at_ < file_.size;
    }
    uint64_t tellg() override
    {
        return at_;
    }
    void seekg(uint64_t at) override
    {
        at_ = at;
    }

  private:
    struct bytes file_;
    uint64_t at_ = 0;
};

/* The file's own R, G and B, or those of its first layer that has them, or its one channel. */
std::vector<std::string> choose_channels(const Imf::ChannelList &channels)
{
    std::set<std::string> layers;
    channels.layers(layers);
    layers.insert("");
    for (const std::string &layer : layers) {
        std::string prefix = layer.empty() ? layer : layer + ".";
        if (channels.findChannel(prefix + "R") && channels.findChannel(prefix + "G") &&
            channels.findChannel(prefix + "B"))
            return {prefix + "R", prefix + "G", prefix + "B"};
    }
    std::vector<std::string> names;
    for (auto channel = channels.begin(); channel != channels.end(); ++channel)
        if (strcmp(channel.name(), "A") != 0)
            names.emplace_back(channel.name());
    if (names.size() != 1)
        throw std::runtime_error("It is neither RGB nor grey.");
    return names;
}

/* A black image of the window's size, or none if that is past the limit. */
Pixels allocate(const Imath::Box2i &window, struct error *error)
{
    int64_t width = int64_t{window.max.x} - window.min.x + 1;
    int64_t height = int64_t{window.max.y} - window.min.y + 1;
    if (!image_check_size(width, height, IMAGE_MAX_LINEAR_PIXELS, error))
        return {nullptr, free};
    return {static_cast<float *>(mem_alloc(width * height, 3 * sizeof(float))), free};
}

float *pixel(const Pixels &pixels, const Imath::Box2i &window, int x, int y)
{
    return &pixels[3 * (size_t(y - window.min.y) * (window.size().x + 1) + (x - window.min.x))];
}

void decode(Imf::InputFile &input, const Pixels &pixels)
{
    const Imath::Box2i &window = input.header().dataWindow();
    std::vector<std::string> names = choose_channels(input.header().channels());
    Imf::FrameBuffer frame;
    for (size_t i = 0; i < names.size(); i++)
        frame.insert(names[i], Imf::Slice::Make(Imf::FLOAT, &pixels[i], window, 3 * sizeof(float)));
    input.setFrameBuffer(frame);
    input.readPixels(window.min.y, window.max.y);
    if (names.size() == 1)
        for (float *at = pixels.get(); at <= pixel(pixels, window, window.max.x, window.max.y);
             at += 3)
            at[1] = at[2] = at[0];
}

float *read_display_window(struct bytes file, int *width, int *height, struct error *error)
{
    /* InputFile allocates by the header's sizes, so they are checked from the header alone. */
    MemoryStream stream(file);
    Imf::Header header;
    int32_t start[2]; /* magic number and version */
    stream.read(reinterpret_cast<char *>(start), sizeof start);
    header.readFrom(stream, start[1]);
    const Imath::Box2i data = header.dataWindow(), display = header.displayWindow();
    Pixels stored = allocate(data, error);
    if (!stored)
        return nullptr;
    Pixels shown = data == display ? std::move(stored) : allocate(display, error);
    if (!shown)
        return nullptr;

    stream.seekg(0);
    Imf::InputFile input(stream, 0);
    if (input.header().dataWindow() != data)
        throw std::runtime_error("Its header is damaged.");
    decode(input, data == display ? shown : stored);
    int left = std::max(data.min.x, display.min.x), right = std::min(data.max.x, display.max.x);
    if (data != display && left <= right)
        for (int y = std::max(data.min.y, display.min.y); y <= std::min(data.max.y, display.max.y);
             y++)
            memcpy(pixel(shown, display, left, y), pixel(stored, data, left, y),
                   3 * sizeof(float) * (right - left + 1));
    *width = display.size().x + 1;
    *height = display.size().y + 1;
    return shown.release();
}

} // namespace

float *image_read_exr(struct bytes file, int *width, int *height, struct error *error)
{
    try {
        return read_display_window(file, width, height, error);
    } catch (const std::exception &fault) {
        error_format(error, ERROR_BAD_INPUT, "not a readable EXR: %s", fault.what());
        return nullptr;
    }
}
