// A dispatch table, with Python functions as its target.
#pragma once

#include <filesystem>
#include <pleach/io/tables/read_shapes.hpp>
#include <pleach/memory/dispatch_file.hpp>
#include <pleach/report/dispatch_text.hpp>
#include <pleach/spec/spec_shapes.hpp>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "campaign.hpp"

namespace python {

/// `say` gets each line of progress, and `warn` each of the spec's warnings.
inline pleach::dispatch_table tune_shapes(const std::string& spec_text,
                                          const std::filesystem::path& dir, nb::handle functions,
                                          nb::handle say, nb::handle warn) {
  pleach::spec spec = or_raise(pleach::detail::parse_search(spec_text));
  for (const std::string& line : spec.warnings) warn(text(line));
  callbacks calls;
  spec.options.host.cancel = &calls.cancelled;
  spec.options.host.sleep = calls.heeding_signals(spec.options.host.sleep);
  spec.say = [&](const std::string& line) { calls([&] { say(text(line)); }); };
  target bound{.functions = functions, .calls = calls, .whole_space = spec.space};
  auto table = [&] {
    const nb::gil_scoped_release released;
    return pleach::tune_shapes(bound, spec, dir);
  }();
  calls.finish();
  return or_raise(std::move(table));
}

inline void add_tables(nb::module_& m) {
  using pleach::dispatch_table;
  nb::class_<dispatch_table>(m, "Table")
      .def("json", [](const dispatch_table& t) { return text(json_text(t)); })
      .def("write", [](const dispatch_table& t,
                       const std::filesystem::path& dir) { or_raise(write_dispatch(dir, t)); })
      .def("text", [](const dispatch_table& t) { return text(dispatch_text(t)); })
      .def("at", [](const dispatch_table& t,
                    const nb::dict& sizes) { return to_python(t.at(configuration_of(sizes))); })
      .def("nearest", [](const dispatch_table& t, const nb::dict& sizes) {
        return to_python(t.nearest(configuration_of(sizes)));
      });
  m.def("tune_shapes", &tune_shapes);
  m.def("read_table",
        [](const std::filesystem::path& file) { return or_raise(pleach::read_dispatch(file)); });
  m.def("fallback_of", [](const std::string& spec_text) {
    return to_python(
        or_raise(pleach::detail::parse_search(spec_text)).groups.at(0).options.baseline);
  });
  m.def("read_shapes", [](const std::string& table, const std::vector<std::string>& sizes) {
    std::istringstream in(table);
    nb::list shapes;
    for (const pleach::weighted_shape& s : or_raise(pleach::detail::read_shapes(in, sizes)))
      shapes.append(nb::make_tuple(to_python(s.sizes), s.weight));
    return shapes;
  });
}

}  // namespace python
