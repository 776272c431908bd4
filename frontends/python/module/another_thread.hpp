#pragma once

#include <chrono>
#include <future>

#include "campaign.hpp"

namespace python {

/// Only the calling thread sees Ctrl-C, so `work` runs in another, and must heed `calls.cancelled`.
template <class Work>
auto in_another_thread(callbacks& calls, const char* if_interrupted, Work work) {
  auto found = std::async(std::launch::async, work);
  {
    const nb::gil_scoped_release released;
    while (found.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready)
      calls([] {});
  }
  calls.finish();
  if (calls.cancelled) {
    PyErr_SetString(PyExc_KeyboardInterrupt, if_interrupted);
    throw nb::python_error();
  }
  return found.get();
}

}  // namespace python
