// Built into each object file, so that cores.py can run its kernels on the functional model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "machine.hpp"

struct stand_in_core {
  explicit stand_in_core(std::size_t stack_bytes) : core(machine, stack_bytes) {}

  xdna2::machine machine;
  xdna2::core core;
};

/// A broken rule throws, and Python cannot catch that.
[[noreturn]] inline void stop_on_broken_rule() {
  try {
    throw;
  } catch (const std::exception& broken) {
    std::fprintf(stderr, "error: %s\n", broken.what());
  }
  std::_Exit(1);
}

extern "C" {

[[gnu::used]] inline stand_in_core* core_new(std::size_t stack_bytes) {
  std::set_terminate(stop_on_broken_rule);
  return new stand_in_core(stack_bytes);
}

[[gnu::used]] inline void* core_allocate(stand_in_core* c, std::size_t bytes) {
  return c->core.allocate<unsigned char>(bytes).data;
}

/// The kernels that are called next run on this core.
[[gnu::used]] inline void core_enter(stand_in_core* c) { xdna2::core::active = &c->core; }

[[gnu::used]] inline std::uint64_t core_products(const stand_in_core* c) {
  return c->core.products;
}

[[gnu::used]] inline void core_delete(stand_in_core* c) { delete c; }
}
