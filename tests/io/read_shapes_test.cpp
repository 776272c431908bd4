#include <pleach/io/gzip.hpp>
#include <pleach/io/tables/read_shapes.hpp>
#include <sstream>

#include "tests/support/doctest.hpp"

namespace {

/// "m=1 k=2 x3; ...", or the error.
std::string shapes_in(const std::string& text, const std::vector<std::string>& sizes = {"m", "k"}) {
  std::istringstream in(text);
  const auto shapes = pleach::detail::read_shapes(in, sizes);
  if (!shapes) return shapes.error().message;
  std::string out;
  for (const pleach::weighted_shape& s : *shapes)
    out += s.sizes.text() + " x" + pleach::detail::short_text(s.weight) + "; ";
  return out;
}

}  // namespace

TEST_CASE("a table of shapes reads the same however it was saved") {
  for (const char* text :
       {"m,k,weight\n1,4096,2.5\n8,64,1\n", "\xef\xbb\xbfK;M;Calls\r\n4096;1;2,5\r\n64;8;1\r\n\r\n",
        ",M,N,K,count\n0,1,5,4096.0,2\n1,8,5,64.0,1\n2,1,6,4096.0,0.5\n3,9,9,9,0\n",
        "Shapes of the model\nm\tk\tweight\n1\t4096\t2.5\n8\t64\t1"})
    CHECK(shapes_in(text) == "m=1 k=4096 x2.5; m=8 k=64 x1; ");
  CHECK(shapes_in("M,K\n1,2\n1,2\n") == "m=1 k=2 x2; ");
}

TEST_CASE("a bad table of shapes is refused with its line") {
  CHECK(shapes_in("m,n\n1,2\n") == "the header has no column 'k'");
  CHECK(shapes_in("m,k\n1,2\n3,\n") == "line 3, column 'k': the cell is empty");
  CHECK(shapes_in("m,k\n1,2\n3,4o96\n") ==
        "line 3: 'k' is a number in one shape and a name in another");
  CHECK(shapes_in("m,k,weight\n1,2,-1\n") == "line 2: its weight must be a number from 0 up");
  CHECK_HAS(shapes_in("m,k,weight,calls\n1,2,3,4\n"), "could be the weight");
  std::string many = "m,k\n";
  for (int m = 0; m < 5000; ++m) many += std::to_string(m) + ",1\n";
  CHECK(shapes_in(many) == "there are more than 4096 shapes");
}

TEST_CASE("a trace's products count once each, by their innermost operators") {
  const std::string trace = R"({"traceEvents": [
    {"ph": "X", "name": "aten::linear", "args": {"Input Dims": [[5, 7], [9, 7], [9]]}},
    {"ph": "X", "name": "aten::addmm", "args": {"Input type": ["float", "half", "half"],
     "Input Strides": [[1], [7, 1], [1, 7]], "Input Dims": [[9], [5, 7], [7, 9], [], []]}},
    {"args": {"Input Dims": [[5, 7], [7, 9]], "Input type": ["half", "half"]}, "ph": "X", "name": "aten::mm"},
    {"ph": "X", "name": "aten::cat", "args": {"Input Dims": [[[1, 2], [3, 4]], []]}},
    {"ph": "X", "name": "aten::bmm", "args": {"Input Dims": [[4, 2, 3], [4, 3, 6]]}}]})";
  CHECK(shapes_in(trace, {"M", "N", "K", "type"}) == "M=5 N=9 K=7 type=half x2; ");
  CHECK(shapes_in(trace, {"batch", "m", "n", "k"}) ==
        "batch=1 m=5 n=9 k=7 x2; batch=4 m=2 n=6 k=3 x1; ");
  CHECK_HAS(shapes_in(trace, {"heads"}), "a trace has no size 'heads'");
  CHECK_HAS(shapes_in(R"([{"ph": "X", "name": "aten::mm"}])"), "record_shapes=True");
}

TEST_CASE("vLLM's trace gives the shape of its output projection" *
          doctest::skip(test::data_folder() == nullptr)) {
  const auto shapes = pleach::read_file(
      std::string(test::data_folder()) + "/formats/torch_trace/vllm_decode_graph.json.gz",
      [](std::istream& in) { return pleach::detail::read_shapes(in); });
  REQUIRE(shapes.value().size() == 1);
  CHECK(shapes->front().sizes.text() == "m=32 n=201088 k=2880");
}
