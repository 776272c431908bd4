// The functions of SQLite that pleach calls, from the system's library at their first use. Only
// rocprofv3's database needs it, and distributions' static copies cannot go into a module.
#include <sqlite3.h>

#include "system_library.hpp"

namespace {

const system_library& sqlite() {
  static const system_library library("libsqlite3.so.0");
  return library;
}

/// For what takes an open database or one of its statements, and so knows that the library is
/// there.
template <class Function, class... Arguments>
auto call(const char* name, Arguments... arguments) {
  return sqlite().find<Function>(name)(arguments...);
}

}  // namespace

int sqlite3_open_v2(const char* filename, sqlite3** database, int flags, const char* file_system) {
  auto* const open = sqlite().find<decltype(sqlite3_open_v2)>(__func__);
  *database = nullptr;
  return open != nullptr ? open(filename, database, flags, file_system) : SQLITE_CANTOPEN;
}

int sqlite3_close(sqlite3* database) { return call<decltype(sqlite3_close)>(__func__, database); }

const char* sqlite3_errmsg(sqlite3* database) {
  return call<decltype(sqlite3_errmsg)>(__func__, database);
}

int sqlite3_limit(sqlite3* database, int id, int to) {
  return call<decltype(sqlite3_limit)>(__func__, database, id, to);
}

void sqlite3_progress_handler(sqlite3* database, int steps, int (*handler)(void*), void* argument) {
  call<decltype(sqlite3_progress_handler)>(__func__, database, steps, handler, argument);
}

int sqlite3_prepare_v2(sqlite3* database, const char* query, int bytes, sqlite3_stmt** rows,
                       const char** rest) {
  return call<decltype(sqlite3_prepare_v2)>(__func__, database, query, bytes, rows, rest);
}

int sqlite3_step(sqlite3_stmt* rows) { return call<decltype(sqlite3_step)>(__func__, rows); }

const unsigned char* sqlite3_column_text(sqlite3_stmt* rows, int column) {
  return call<decltype(sqlite3_column_text)>(__func__, rows, column);
}

sqlite3_int64 sqlite3_column_int64(sqlite3_stmt* rows, int column) {
  return call<decltype(sqlite3_column_int64)>(__func__, rows, column);
}

int sqlite3_finalize(sqlite3_stmt* rows) {
  return call<decltype(sqlite3_finalize)>(__func__, rows);
}
