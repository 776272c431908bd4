// The program that runs a kernel on the host: a fiber for each thread, one block at a time.
//
// The kernel is compiled with -fsanitize=thread and linked without that runtime, so each of its
// loads and stores calls the hooks here. They count traffic, check bounds and find races in LDS.
#pragma once

namespace pleach::detail {

inline constexpr const char* host_runtime = R"runtime(
#include <sys/mman.h>
#include <ucontext.h>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

struct pleach_index { unsigned x, y, z; };
struct pleach_place { pleach_index thread, block, block_size, grid_size; } pleach_here;
void pleach_entry(void* const* values);
const unsigned* pleach_parameters();
extern char __start_pleach_lds[] __attribute__((weak)), __stop_pleach_lds[] __attribute__((weak));
extern "C" { alignas(256) char pleach_dynamic_lds[1 << 20]; }  // far more than a block may have
extern "C" void __asan_poison_memory_region(const void*, size_t) __attribute__((weak));

namespace {
enum state { ready, at_wave, at_barrier, done };
struct fiber { ucontext_t context; state is; unsigned accesses, exchanges; };
struct word { uint64_t written = 0, read = 0; unsigned writer = 0, reader = 0; };
struct buffer { char* data; uint64_t size; };

constexpr size_t stack_size = 1 << 17, gap = 1 << 20;
std::vector<fiber> fibers;
std::vector<word> lds;
std::vector<buffer> buffers;
std::vector<void*> values;
std::vector<std::vector<uintptr_t>> last_lines;  // by wave, then by a thread's n-th access
alignas(16) char exchanged[2][1024][64];
ucontext_t scheduler;
unsigned current, wave_size, static_lds, dynamic_lds;
uint64_t epoch;
struct { double lines, accesses, lds_bytes, operations, barriers; } counts;

[[noreturn]] void fail(const char* what, long detail) {
  std::fprintf(stderr, what, detail);
  std::fprintf(stderr, ", in thread %u of block %u,%u\n", current, pleach_here.block.x, pleach_here.block.y);
  std::_Exit(1);
}

void wait(state why) {
  fibers[current].is = why;
  swapcontext(&fibers[current].context, &scheduler);
}

void touch_lds(size_t at, size_t size, bool write) {
  counts.lds_bytes += size;
  for (size_t i = at / 2; i < (at + size + 1) / 2 && i < lds.size(); ++i) {
    word& w = lds[i];
    if ((w.written == epoch && w.writer != current) || (write && w.read == epoch && w.reader != current))
      fail("a missing barrier: two threads race on byte %ld of LDS", 2 * i);
    if (write) {
      w.written = epoch;
      w.writer = current;
    } else {
      w.reader = w.read == epoch && w.reader != current ? ~0U : current;
      w.read = epoch;
    }
  }
}

void touch(const void* address, size_t size, bool write) {
  const char* p = static_cast<const char*>(address);
  if (p >= __start_pleach_lds && p < __stop_pleach_lds) return touch_lds(p - __start_pleach_lds, size, write);
  if (const size_t at = uintptr_t(p) - uintptr_t(pleach_dynamic_lds); at < sizeof pleach_dynamic_lds) {
    if (at + size > dynamic_lds) fail("illegal memory access: beyond the launch's %ld bytes of dynamic LDS", dynamic_lds);
    return touch_lds(static_lds + at, size, write);
  }
  for (const buffer& b : buffers) {
    if (b.data == nullptr || p < b.data - gap || p >= b.data + b.size + gap) continue;
    if (p < b.data || p + size > b.data + b.size) fail("illegal memory access: outside argument %ld", &b - buffers.data());
    std::vector<uintptr_t>& seen = last_lines[current / wave_size];
    const unsigned n = fibers[current].accesses++;
    if (n >= seen.size()) seen.resize(n + 1);
    counts.accesses += 1;
    counts.lines += seen[n] != uintptr_t(p) / 64;  // a neighbour's line is free
    seen[n] = uintptr_t(p) / 64;
  }
}

void run_block(char* stacks) {
  const pleach_index size = pleach_here.block_size;
  if (static_lds > 0) std::memset(__start_pleach_lds, 0xff, __stop_pleach_lds - __start_pleach_lds);
  std::memset(pleach_dynamic_lds, 0xff, dynamic_lds);
  last_lines.assign(1024 / wave_size, {});
  for (fiber& f : fibers) {
    f.is = ready;
    f.accesses = f.exchanges = 0;
    getcontext(&f.context);
    f.context.uc_stack = {stacks + (&f - fibers.data()) * stack_size, 0, stack_size};
    f.context.uc_link = &scheduler;
    makecontext(&f.context, [] {
      pleach_entry(values.data());
      fibers[current].is = done;
    }, 0);
  }
  for (state released = ready; released != done;) {
    if (released != at_wave) {
      ++epoch;
      counts.barriers += 1;
    }
    state next = done;
    for (current = 0; current < fibers.size(); ++current) {
      pleach_here.thread = {current % size.x, current / size.x % size.y, current / size.x / size.y};
      if (fibers[current].is == released) swapcontext(&scheduler, &fibers[current].context);
      if (fibers[current].is < next) next = fibers[current].is;
    }
    released = next;
  }
}

template <class T> T take() {
  T x{};
  if (std::fread(&x, sizeof x, 1, stdin) != 1) std::abort();
  return x;
}
}  // namespace

void pleach_barrier() { wait(at_barrier); }
void pleach_count(unsigned n) { counts.operations += n; }
unsigned pleach_lane() { return current % wave_size; }
const char* pleach_exchange(const void* mine, unsigned bytes) {
  const unsigned side = fibers[current].exchanges++ % 2;
  std::memcpy(exchanged[side][current], mine, bytes);
  counts.operations += 1;
  wait(at_wave);
  return exchanged[side][current - current % wave_size];
}

extern "C" {
#define HOOKS(n) \
  void __tsan_read##n(void* p) { touch(p, n, false); } void __tsan_write##n(void* p) { touch(p, n, true); } \
  void __tsan_unaligned_read##n(void* p) { touch(p, n, false); } void __tsan_unaligned_write##n(void* p) { touch(p, n, true); }
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)
void __tsan_read_range(void* p, size_t n) { touch(p, n, false); }
void __tsan_write_range(void* p, size_t n) { touch(p, n, true); }
void* __tsan_memcpy(void* to, void* from, size_t n) {
  touch(from, n, false);
  touch(to, n, true);
  return std::memcpy(to, from, n);
}
void* __tsan_memmove(void* to, void* from, size_t n) {
  touch(from, n, false);
  touch(to, n, true);
  return std::memmove(to, from, n);
}
void* __tsan_memset(void* to, int c, size_t n) {
  touch(to, n, true);
  return std::memset(to, c, n);
}
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}

// In: the wave size, the grid, the block, its dynamic LDS and the limit on all LDS, and each argument's
// kind, size and bytes. Out: the counts and the buffers.
int main(int, char** argv) {
  const auto map = [](size_t n) { return static_cast<char*>(mmap(nullptr, n, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); };
  wave_size = take<unsigned>();
  const pleach_index grid = pleach_here.grid_size = take<pleach_index>(), size = pleach_here.block_size = take<pleach_index>();
  dynamic_lds = take<unsigned>();
  const unsigned lds_limit = take<unsigned>();
  buffers.resize(take<unsigned>());
  const unsigned* parameter = pleach_parameters();
  for (buffer& b : buffers) {
    const bool scalar = take<unsigned>() == 0;
    b.size = take<uint64_t>();
    char* const data = map(b.size + 2 * gap) + gap;
    if (std::fread(data, 1, b.size, stdin) != b.size) std::abort();
    if (*parameter++ != (scalar ? b.size : sizeof data)) fail("argument %ld does not fit the kernel's parameter", &b - buffers.data());
    if (__asan_poison_memory_region) {
      __asan_poison_memory_region(data - gap, gap);
      __asan_poison_memory_region(data + b.size, gap);
    }
    b.data = scalar ? nullptr : data;
    values.push_back(scalar ? static_cast<void*>(data) : &b.data);
  }
  if (*parameter != 0) fail("the kernel takes more than %ld arguments", buffers.size());
  fibers.resize(size.x * size.y * size.z);
  static_lds = (__stop_pleach_lds - __start_pleach_lds + 1) / 2 * 2;
  if (static_lds + dynamic_lds > lds_limit) fail("local memory (%ld) exceeds limit", static_lds + dynamic_lds);
  lds.resize((static_lds + dynamic_lds + 1) / 2);
  if (__asan_poison_memory_region) __asan_poison_memory_region(pleach_dynamic_lds + dynamic_lds, sizeof pleach_dynamic_lds - dynamic_lds);
  char* const stacks = map(fibers.size() * stack_size);
  for (uint64_t i = 0; i < uint64_t(grid.x) * grid.y * grid.z; ++i) {
    pleach_here.block = {unsigned(i % grid.x), unsigned(i / grid.x % grid.y), unsigned(i / grid.x / grid.y)};
    run_block(stacks);
  }
  std::FILE* const out = std::fopen(argv[1], "wb");
  std::fwrite(&counts, sizeof counts, 1, out);
  for (const buffer& b : buffers) std::fwrite(b.data ? b.data : "", 1, b.data ? b.size : 0, out);
  std::_Exit(std::fclose(out) != 0);
}
)runtime";

}  // namespace pleach::detail
