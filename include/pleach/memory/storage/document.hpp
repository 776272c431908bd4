// A struct as a file of its own, with the name and the version of its format.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <pleach/memory/codecs/codec.hpp>
#include <pleach/memory/storage/durable.hpp>

namespace pleach::detail {

struct document_format {
  const char* name;
  int version = 1;
  std::size_t max_mb = 64;
};

/// Readers see the old file or the new one. One that is not of this format is moved aside.
template <class T>
result<> write_document(const std::filesystem::path& path, const document_format& format,
                        const T& object) {
  json document{{"format", format.name}, {"version", format.version}};
  document.update(encode(object));
  std::string head(4096, ' ');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  if (!trim(head).empty() && head.find(dump(format.name)) == std::string::npos)
    PLEACH_DETAIL_TRY(move_aside(path));
  return replace_file(path, dump(document, 2) + "\n");
}

template <class T>
result<T> read_document(const std::filesystem::path& path, const document_format& format) {
  const auto text = read_text(path, format.max_mb);
  const auto document = text ? parse_json(*text) : result<json>(text.error());
  T object{};
  const result<> read = !document ? document.error() : guarded([&] {
    check_format(field(*document), format.name, format.version);
    decode(field(*document), object);
  });
  if (!read) return read.error().at(path.string());
  return object;
}

}  // namespace pleach::detail
