// The tensors of a folder's safetensors file, or of its shards.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <pleach/detail/half.hpp>
#include <pleach/io/arrays/npy.hpp>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>
#include <set>
#include <string>
#include <vector>

namespace decoder {

class safetensors {
 public:
  /// Checks every header against its file's size, and reads no tensor yet.
  static pleach::result<safetensors> open(const std::filesystem::path& folder) {
    using namespace pleach::detail;
    std::set<std::string> files{"model.safetensors"};
    if (const auto index = folder / "model.safetensors.index.json"; exists(index)) {
      const auto text = read_text(index, 16);
      const auto parsed = text ? parse_json(*text) : text.error();
      files.clear();
      const pleach::result<> listed = !parsed ? parsed.error() : guarded([&] {
        for (const auto& [unused, f] : field(*parsed)["weight_map"].members())
          f.expect(files.insert(f.as<std::string>()).first->find('/') == std::string::npos,
                   "a file's name");
      });
      if (!listed) return listed.error().at(index.string());
    }
    safetensors all;
    for (const std::string& name : files) {
      if (const auto read = all.add(folder / name); !read)
        return read.error().at((folder / name).string());
    }
    return all;
  }

  [[nodiscard]] bool has(const std::string& name) const { return entries_.contains(name); }

  /// Throws `bad_input` unless the tensor is there, has this shape, and is finite.
  [[nodiscard]] std::vector<float> read(const std::string& name,
                                        const std::vector<std::size_t>& shape) const {
    using pleach::detail::bad_input;
    if (!has(name)) throw bad_input("the tensor " + name + " is missing");
    const entry& e = entries_.at(name);
    if (e.shape != shape)
      throw bad_input(fmt::format("{} has the shape ({}), and config.json implies ({})", name,
                                  fmt::join(e.shape, ", "), fmt::join(shape, ", ")));
    if (e.type != "F32" && e.type != "F16" && e.type != "BF16")
      throw bad_input(name + " is " + e.type + "; only F32, F16 and BF16 are read");
    const std::size_t item = e.type == "F32" ? 4 : 2;
    const double count =
        std::accumulate(shape.begin(), shape.end(), 1.0,
                        [](double a, std::size_t b) { return a * static_cast<double>(b); });
    if (count * static_cast<double>(item) != static_cast<double>(e.bytes))
      throw bad_input(name + " has the wrong number of bytes");
    std::vector<float> values(e.bytes / item);
    std::vector<std::uint16_t> halves(item == 2 ? values.size() : 0);
    std::ifstream in(e.file, std::ios::binary);
    in.seekg(static_cast<std::streamoff>(e.offset))
        .read(item == 2 ? reinterpret_cast<char*>(halves.data())
                        : reinterpret_cast<char*>(values.data()),
              static_cast<std::streamsize>(e.bytes));
    std::transform(halves.begin(), halves.end(), values.begin(),
                   e.type == "F16" ? pleach::detail::from_f16 : pleach::detail::from_bf16);
    if (!in || !std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); }))
      throw bad_input(name + " cannot be read, or holds NaN or infinity");
    return values;
  }

 private:
  struct entry {
    std::filesystem::path file;
    std::string type;
    std::vector<std::size_t> shape;
    std::size_t offset, bytes;
  };

  pleach::result<> add(const std::filesystem::path& file) {
    using namespace pleach::detail;
    std::error_code code;
    const std::size_t size = file_size(file, code);
    if (code) return pleach::error{code.message()};
    std::ifstream in(file, std::ios::binary);
    std::string header(8, '\0');
    in.read(header.data(), 8);
    if (header == "version ") return pleach::error{"it is a Git LFS pointer, and not the weights"};
    const std::size_t length = unsigned_at(header);
    if (!in || length > std::min<std::size_t>(size - 8, 16U << 20U))
      return pleach::error{"it is no safetensors file, or is cut short"};
    header.resize(length);
    in.read(header.data(), static_cast<std::streamsize>(length));
    const auto parsed = parse_json(header);
    PLEACH_DETAIL_TRY(parsed);
    return guarded([&] {
      for (const auto& [name, f] : field(*parsed).members()) {
        if (name == "__metadata__") continue;
        const auto ends = f["data_offsets"].as<std::vector<std::size_t>>();
        if (ends.size() != 2 || ends[0] > ends[1] || ends[1] > size - 8 - length)
          f.fail("the file is cut short, or its offsets are damaged");
        entries_[name] = {file, f["dtype"].as<std::string>(),
                          f["shape"].as<std::vector<std::size_t>>(), 8 + length + ends[0],
                          ends[1] - ends[0]};
      }
    });
  }

  std::map<std::string, entry> entries_;
};

}  // namespace decoder
