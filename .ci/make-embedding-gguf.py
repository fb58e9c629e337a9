"""Converts a BERT model of sentence-transformers to GGUF, for llama-server. Usage: REPOSITORY OUTPUT"""

import json
import os
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

repository, output = sys.argv[1], Path(sys.argv[2])
wanted = ["config.json", "vocab.txt", "model.safetensors"]
folder = Path(snapshot_download(repository, allow_patterns=wanted, cache_dir=output.parent / "huggingface"))
config = json.loads((folder / "config.json").read_text("utf8"))
words = (folder / "vocab.txt").read_text("utf8").split("\n")[: config["vocab_size"]]


def is_special(word: str) -> bool:
    return word.startswith("[") and word.endswith("]")


def spelling(word: str) -> str:
    """WordPiece marks the pieces that continue a word, and llama.cpp those that begin one."""
    if is_special(word):
        return word
    return word[2:] if word.startswith("##") else "\u2581" + word


writer = gguf.GGUFWriter(f"{output}.part", "bert")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_head_count(config["num_attention_heads"])
writer.add_layer_norm_eps(config["layer_norm_eps"])
writer.add_causal_attention(False)
writer.add_pooling_type(gguf.PoolingType.MEAN)
writer.add_tokenizer_model("bert")
writer.add_token_list([spelling(word) for word in words])
writer.add_token_types([gguf.TokenType.CONTROL if is_special(word) else gguf.TokenType.NORMAL for word in words])
writer.add_token_type_count(config["type_vocab_size"])
writer.add_pad_token_id(words.index("[PAD]"))
writer.add_unk_token_id(words.index("[UNK]"))
writer.add_bos_token_id(words.index("[CLS]"))
writer.add_sep_token_id(words.index("[SEP]"))

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
for name, tensor in load_file(folder / "model.safetensors").items():
    if not name.startswith("pooler.") and not name.endswith("position_ids"):
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), tensor.astype(numpy.float32))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
os.replace(f"{output}.part", output)
