// Values and errors between C++ and Python.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <pleach/core/configuration.hpp>
#include <pleach/core/result.hpp>
#include <stdexcept>
#include <string>
#include <utility>

namespace python {

namespace nb = nanobind;

/// Becomes `pleach.Error`.
struct refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class T>
T or_raise(pleach::result<T> outcome) {
  if (!outcome) throw refusal(outcome.error().message);
  return std::move(outcome).value();
}

inline void or_raise(const pleach::result<>& outcome) {
  if (!outcome) throw refusal(outcome.error().message);
}

/// For text that may not be UTF-8, such as a crash's log or a file's name.
inline nb::object text(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

inline nb::object to_python(const pleach::value& v) {
  switch (v.held()) {
    case pleach::value::type::none: return nb::none();
    case pleach::value::type::boolean: return nb::bool_(v.as<bool>());
    case pleach::value::type::integer: return nb::int_(v.as<std::int64_t>());
    case pleach::value::type::real: return nb::float_(v.as<double>());
    default: return text(v.text());
  }
}

inline nb::dict to_python(const pleach::configuration& c) {
  nb::dict settings;
  for (const pleach::setting& s : c) settings[s.name.c_str()] = to_python(s.value);
  return settings;
}

inline pleach::value value_of(nb::handle given) {
  if (given.is_none()) return {};
  if (nb::isinstance<nb::bool_>(given)) return nb::cast<bool>(given);
  if (nb::isinstance<nb::int_>(given)) return nb::cast<std::int64_t>(given);
  if (nb::isinstance<nb::float_>(given)) return nb::cast<double>(given);
  return nb::cast<std::string>(given);
}

inline pleach::configuration configuration_of(const nb::dict& settings) {
  pleach::configuration c;
  for (const auto& [name, given] : settings) c.set(nb::cast<std::string>(name), value_of(given));
  return c;
}

}  // namespace python
