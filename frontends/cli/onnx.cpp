#include <unistd.h>

#include <filesystem>

#include "commands.hpp"

namespace cli {

/// The work is the Python package's. A wheel puts this program beside the Python that has it.
pleach::result<int> onnx(const onnx_arguments& arguments) {
  const auto beside = std::filesystem::read_symlink("/proc/self/exe").replace_filename("python3");
  // Not by -m, with which a file onnx.py in the user's folder would pass for the library.
  std::vector<std::string> words{exists(beside) ? beside.string() : "python3", "-c",
                                 "import sys; sys.path.remove(''); import pleach; pleach.onnx\n"
                                 "from pleach.onnx._command import main; sys.exit(main())"};
  words.insert(words.end(), arguments.words.begin(), arguments.words.end());
  if (arguments.json) words.emplace_back("--json");
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  ::execvp(argv[0], argv.data());
  return pleach::error{"this needs Python, with pip install 'pleach[onnx]'"};
}

}  // namespace cli
