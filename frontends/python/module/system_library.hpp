// A shared library that is opened at run time, so that a wheel works where it is missing.
#pragma once

#include <dlfcn.h>

class system_library {
 public:
  explicit system_library(const char* file)
      : handle_(::dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND)) {}

  /// Null if the system lacks the library.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(handle_ != nullptr ? ::dlsym(handle_, name) : nullptr);
  }

 private:
  void* handle_;
};
