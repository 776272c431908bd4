// Llama, Qwen2.5 and Qwen3 models from a Hugging Face folder.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "kernels/decoder/model.hpp"
#include "kernels/decoder/safetensors.hpp"

namespace decoder {

/// Where a value can stand in two places, the order of precedence is that of transformers 5.27.
inline void read_rope(const pleach::detail::field& config, shape& s) {
  using pleach::detail::field;
  const auto real = [](const field& f) {
    f.expect(f.as<double>() > 0 && f.as<double>() < 1e30, "a positive number");
    return static_cast<float>(f.as<double>());
  };
  const auto older = config.find("rope_scaling");
  const auto scaling = older && !(*older)->empty() ? older : config.find("rope_parameters");
  const auto inner = [&](const char* key) { return scaling ? scaling->find(key) : std::nullopt; };
  const auto inner_first = [&](const char* key) {
    return inner(key) ? inner(key) : config.find(key);
  };
  if (const auto nested = inner("full_attention"))
    nested->fail("RoPE by type of layer is not supported");
  if (const auto theta = inner_first("rope_theta")) s.rope_base = real(*theta);
  if (const auto part = inner_first("partial_rotary_factor")) part->expect(**part == 1, "1");
  if (!scaling) return;
  std::string type = "default";
  scaling->read("type", type);
  scaling->read("rope_type", type);
  if (type == "default") return;
  if (type != "linear" && type != "llama3")
    scaling->fail(pleach::detail::quote(type) + " is not supported; linear and llama3 are");
  s.rope.factor = real((*scaling)["factor"]);
  if (type == "linear") return;
  const char* const original = "original_max_position_embeddings";
  const field context = config.find(original) ? config[original]
                        : inner(original)     ? *inner(original)
                                              : config["max_position_embeddings"];
  s.rope = {s.rope.factor, real((*scaling)["low_freq_factor"]),
            real((*scaling)["high_freq_factor"]), real(context)};
}

inline shape read_shape(const pleach::detail::field& config) {
  const auto is_set = [&](const char* key) {
    return config.find(key) && *config[key] != false && *config[key] != 0;
  };
  const auto type = config["model_type"].as<std::string>();
  if (is_set("num_local_experts") || is_set("num_experts") || is_set("n_routed_experts"))
    config.fail("a mixture of experts is not supported");
  if (is_set("kv_lora_rank")) config.fail("latent attention is not supported");
  if (is_set("is_encoder_decoder")) config.fail("an encoder-decoder model is not supported");
  if (type.starts_with("qwen") ? is_set("use_sliding_window") : is_set("sliding_window"))
    config.fail("sliding-window attention is not supported");
  if (is_set("quantization_config")) config.fail("quantised weights are not supported");
  config["model_type"].expect(type == "llama" || type == "qwen2" || type == "qwen3",
                              "llama, qwen2 or qwen3");
  if (const auto act = config.find("hidden_act")) act->expect(**act == "silu", "silu");
  if (is_set("mlp_bias") || (type != "qwen2" && is_set("attention_bias")))
    config.fail("a bias on the output projections is not supported");
  const auto size = [&](const char* key, std::size_t fallback = 0) {
    const std::size_t n =
        fallback == 0 || config.find(key) ? config[key].as<std::size_t>() : fallback;
    if (n == 0 || n > 1U << 20U) config[key].expect(false, "1 to 2^20");
    return n;
  };
  shape s{.layers = size("num_hidden_layers"),
          .heads = size("num_attention_heads"),
          .hidden = size("intermediate_size"),
          .vocabulary = size("vocab_size"),
          .norm_epsilon = 1e-6F,
          .model_width = size("hidden_size"),
          .qkv_bias = type == "qwen2",
          .qk_norm = type == "qwen3"};
  // For Qwen, null means as many as there are heads, and no key at all means 32.
  s.kv_heads = size("num_key_value_heads",
                    type == "llama" || config->contains("num_key_value_heads") ? s.heads : 32);
  s.head_size =
      size("head_dim", s.qk_norm ? 128 : std::max<std::size_t>(s.model_width / s.heads, 1));
  if (s.heads % s.kv_heads != 0) config.fail("num_key_value_heads must divide num_attention_heads");
  if (const auto epsilon = config.find("rms_norm_eps"))
    s.norm_epsilon = static_cast<float>(epsilon->as<double>());
  read_rope(config, s);
  return s;
}

/// All weights become FP32. Every error names the file and the cause.
inline pleach::result<model> load_model(const std::filesystem::path& folder) {
  using namespace pleach::detail;
  const auto text = read_text(folder / "config.json", 4);
  const auto config = text ? parse_json(*text) : text.error();
  const auto s = config ? guarded([&] { return read_shape(field(*config)); }) : config.error();
  if (!s) return s.error().at((folder / "config.json").string());
  const auto tensors = safetensors::open(folder);
  PLEACH_DETAIL_TRY(tensors);
  auto loaded = guarded([&] {
    const bool tied = config->value("tie_word_embeddings", false);
    const char* const embedding = "model.embed_tokens.weight";
    const char* const head = "lm_head.weight";
    const auto vector = [&](const std::string& name, std::size_t n) {
      return tensors->read(name, {n});
    };
    const auto weights = [&](const std::string& name, std::size_t outputs, std::size_t inputs) {
      const bool only_head = tied && name == embedding && !tensors->has(embedding);
      return tensors->read(only_head ? head : name, {outputs, inputs});
    };
    // A head in the file counts, even if the configuration says that it is tied.
    const auto table = [&](const char* name) {
      return weights(name, s->vocabulary, s->stream_width());
    };
    const bool one_table = tied && (!tensors->has(head) || table(head) == table(embedding));
    return assemble(*s, one_table, vector, weights);
  });
  if (!loaded) return loaded.error().at(folder.string());
  return loaded;
}

}  // namespace decoder
