// Text to tokens and back, for a byte-level BPE tokenizer.json.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace decoder {

/// `encode` takes the longest token at each place. That is a valid spelling of the text, and for
/// plain words the tokenizer's own, but it does not apply the merges.
class vocabulary {
 public:
  /// Empty if the file is missing or of another kind.
  explicit vocabulary(const std::filesystem::path& file) {
    const auto text = pleach::detail::read_text(file, 64);
    const auto document = nlohmann::json::parse(text ? *text : "", nullptr, false);
    const nlohmann::json::json_pointer place("/model/vocab");
    if (!document.contains(place) || !document[place].is_object() ||
        !document[place].contains("\u0120"))
      return;
    for (const auto& item : document[place].items()) {
      if (item.value().is_number_unsigned())
        texts_[ids_[bytes_of(item.key())] = item.value()] = bytes_of(item.key());
    }
  }

  [[nodiscard]] bool empty() const noexcept { return ids_.empty(); }

  [[nodiscard]] std::vector<std::size_t> encode(std::string_view text) const {
    std::vector<std::size_t> tokens;
    while (!text.empty()) {
      std::string piece(text.substr(0, 32));
      while (piece.size() > 1 && !ids_.contains(piece)) piece.pop_back();
      if (ids_.contains(piece)) tokens.push_back(ids_.at(piece));
      text.remove_prefix(piece.size());
    }
    return tokens;
  }

  [[nodiscard]] std::string decode(const std::vector<std::size_t>& tokens) const {
    std::string text;
    for (const std::size_t t : tokens)
      text += texts_.contains(t) ? texts_.at(t) : fmt::format("<{}>", t);
    return text;
  }

 private:
  /// The file spells the 68 bytes that do not print as the characters from U+0100 on.
  static std::string bytes_of(std::string_view spelt) {
    std::string bytes;
    for (std::size_t i = 0; i < spelt.size(); ++i) {
      unsigned code = static_cast<unsigned char>(spelt[i]);
      if (code >= 0xc0 && i + 1 < spelt.size())
        code = (code & 0x1fU) << 6U | (static_cast<unsigned char>(spelt[++i]) & 0x3fU);
      bytes += static_cast<char>(code < 256   ? code
                                 : code < 289 ? code - 256
                                 : code < 323 ? code - 162
                                              : 173);
    }
    return bytes;
  }

  std::unordered_map<std::string, std::size_t> ids_;
  std::unordered_map<std::size_t, std::string> texts_;
};

}  // namespace decoder
