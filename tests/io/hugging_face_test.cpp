#include "kernels/decoder/hugging_face.hpp"

#include <string>

#include "tests/support/doctest.hpp"

namespace {

decoder::shape shape_with(const std::string& patch) {
  using pleach::detail::json;
  json config = json::parse(R"({"model_type": "llama", "num_hidden_layers": 1, "vocab_size": 2,
    "num_attention_heads": 64, "hidden_size": 128, "intermediate_size": 64})");
  config.update(json::parse(patch));
  return decoder::read_shape(pleach::detail::field(config));
}

}  // namespace

TEST_CASE("of a value that a model states twice, the one counts that transformers takes") {
  CHECK(shape_with(R"({"rope_theta": 100, "rope_parameters": {"rope_theta": 200}})").rope_base ==
        200);
  CHECK(shape_with(R"({"rope_parameters": {"rope_type": "linear", "factor": 2},
                       "rope_scaling": {"rope_type": "linear", "factor": 4}})")
            .rope.factor == 4);
  CHECK(shape_with(R"({"original_max_position_embeddings": 512, "rope_scaling": {
    "rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,
    "original_max_position_embeddings": 8192}})")
            .rope.context == 512);
}

TEST_CASE("a missing count of key heads is the model type's own default") {
  CHECK(shape_with("{}").kv_heads == 64);
  CHECK(shape_with(R"({"model_type": "qwen2"})").kv_heads == 32);
  CHECK(shape_with(R"({"model_type": "qwen2", "num_key_value_heads": null})").kv_heads == 64);
}
