// `space_search`, with the configurations that are under way.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <pleach/space/space_search.hpp>
#include <pleach/spec/read_spec.hpp>
#include <string>
#include <vector>

#include "values.hpp"

namespace python {

/// Several Python threads may share it.
class asking {
 public:
  explicit asking(const std::string& spec_text)
      : spec_(or_raise(pleach::detail::parse_search(spec_text))),
        search_(spec_.space, spec_.groups.at(0).options.hints) {}

  [[nodiscard]] std::vector<std::string> warnings() const { return spec_.warnings; }

  std::optional<nb::dict> ask() {
    const auto next = alone([&] {
      auto found = search_.ask(spec_.options.seed, pending_);
      if (found) pending_.push_back(*found);
      return found;
    });
    return next ? std::optional(to_python(*next)) : std::nullopt;
  }

  /// Raises if they are not a configuration of the space.
  [[nodiscard]] nb::dict complete(const nb::dict& settings) const {
    return to_python(or_raise(spec_.space.complete(configuration_of(settings))));
  }

  void tell(const nb::dict& settings, std::optional<double> performance, double error) {
    const pleach::configuration c = configuration_of(settings);
    alone([&] {
      search_.revise(c, performance, error);
      return std::erase(pending_, c);
    });
  }

  std::optional<double> believed(const nb::dict& settings) {
    const pleach::configuration c = configuration_of(settings);
    const auto found = alone([&] { return search_.believed(c); });
    return found ? std::optional(found->value) : std::nullopt;
  }

 private:
  template <class Work>
  auto alone(Work work) -> decltype(work()) {
    const nb::gil_scoped_release released;
    const std::scoped_lock lock(mutex_);
    return work();
  }

  pleach::spec spec_;
  pleach::space_search search_;
  std::vector<pleach::configuration> pending_;
  std::mutex mutex_;
};

}  // namespace python
