// The part of a spec that asks for a dispatch table.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <pleach/dispatch/rules/shape_list.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/io/keys/spec_keys.hpp>
#include <pleach/io/spaces/space_json.hpp>
#include <pleach/io/tables/read_shapes.hpp>
#include <pleach/space/models/points.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline result<std::vector<weighted_shape>> listed_shapes(const field& f,
                                                         const std::filesystem::path& folder) {
  if (f->is_array()) {
    std::vector<weighted_shape> shapes;
    for (const field& item : f.items()) {
      weighted_shape& shape = shapes.emplace_back();
      for (const auto& [name, size] : item.members()) {
        if (name != "weight") shape.sizes.set(name, size.as<value>());
      }
      item.read("weight", shape.weight);
    }
    return distinct_shapes(shapes);
  }
  f.expect(f->is_string() || f->is_object(),
           R"(a list of shapes, a file's name, or an object with "file" and "sizes")");
  std::vector<std::string> sizes;
  if (f->is_object()) {
    f.allow(keys_of("shapes"));
    f.read("sizes", sizes);
    if (f.find("sizes") && sizes.empty()) f["sizes"].fail("no sizes are named");
  }
  return read_file(folder / (f->is_object() ? f["file"] : f).as<std::string>(),
                   [&](std::istream& in) { return read_shapes(in, sizes); });
}

/// Reads the shapes and the space. The sizes join the space as parameters, so that commands and
/// constraints can name them, and the baseline has those of the first shape.
class shapes_reader {
 public:
  shapes_reader(field top, spec& out) : top_(std::move(top)), out_(out) {}

  void read() && {
    for (const char* key : {"groups", "warm", "profile", "target", "plateau", "credit", "tradeoff",
                            "source", "model", "agents"}) {
      if (const auto f = top_.find(key); f && **f != false)
        f->fail("it cannot be used with 'shapes'");
    }
    auto shapes = listed_shapes(top_["shapes"], out_.folder);
    if (!shapes) top_["shapes"].fail(shapes.error().message);
    out_.shapes = std::move(*shapes);
    read_positive(top_, "max_kernels", out_.max_kernels);

    std::vector<std::string> names;
    for (const auto& [name, unused] : top_["parameters"].members()) names.push_back(name);
    const json widened = with_sizes();
    out_.space = read_space(field(widened), out_.commands.spelt);
    auto tuned = out_.space.part(names);
    if (!tuned)
      top_["parameters"].fail(tuned.error().message +
                              "; a 'when' cannot read a size, and a constraint can");
    const configuration fallback = baseline_in(*tuned);
    out_.baseline = joined(fallback, out_.shapes[0].sizes);
    out_.groups.push_back({.name = spec::key, .space = *tuned, .options = {.baseline = fallback}});
  }

 private:
  [[nodiscard]] json with_sizes() const {
    json widened = *top_;
    for (const setting& size : out_.shapes[0].sizes) {
      if (widened["parameters"].contains(size.name))
        top_["shapes"].fail(quote(size.name) + " names both a size and a parameter");
      json& values = widened["parameters"][size.name] = json::array();
      for (const weighted_shape& shape : out_.shapes) {
        const json own = to_json(shape.sizes[size.name]);
        if (std::find(values.begin(), values.end(), own) == values.end()) values.push_back(own);
      }
    }
    return widened;
  }

  /// None if it may serve every shape.
  [[nodiscard]] std::optional<error> misfit(const configuration& settings) const {
    for (const weighted_shape& shape : out_.shapes) {
      if (const auto valid = out_.space.complete(joined(settings, shape.sizes)); !valid)
        return valid.error().at("on the shape " + quote(shape.sizes.text()));
    }
    return std::nullopt;
  }

  [[nodiscard]] configuration baseline_in(const space& tuned) const {
    if (const auto given = top_.find("baseline")) {
      configuration named;
      for (const auto& [name, f] : given->members()) named.set(name, value_of(f));
      const auto whole = tuned.complete(named);
      if (const auto problem = whole ? misfit(*whole) : whole.error())
        given->fail(problem->message);
      return *whole;
    }
    std::optional<configuration> found;
    scan(tuned, [&](const point& p) {
      if (!misfit(tuned.decode(p))) found = tuned.decode(p);
      return !found;
    });
    if (!found)
      field(*top_, "constraints")
          .fail("no configuration was found that meets them on every shape, as the fallback must");
    return *found;
  }

  field top_;
  spec& out_;
};

}  // namespace pleach::detail
