"""Downloads SmolLM2-135M-Instruct and writes it in the form that llama-server reads."""

import json
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import hf_hub_download


def fetched(name):
    return Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name))


def tensors():
    data = fetched("model.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, about in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, last = (start + offset for offset in about["data_offsets"])
            # bfloat16 is the upper half of a float32.
            widened = numpy.frombuffer(data[first:last], numpy.uint16).astype(numpy.uint32) << 16
            yield name, widened.view(numpy.float32).reshape(about["shape"])


def add_tokenizer(writer, config):
    tokenizer = json.loads(fetched("tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {each["content"] for each in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(
        json.loads(fetched("tokenizer_config.json").read_bytes())["chat_template"]
    )


def main(target):
    config = json.loads(fetched("config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in tensors():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the rotary halves.
            values = (
                values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            )
        stored = values.astype(numpy.float16) if values.ndim > 1 else values
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
