"""The LLM teacher against llama.cpp's server, with a 135M model: its protocol, not its accuracy."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from ...support import CORPUS, run_command
from .llm_server import RELATIONS, write_inputs

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH"),
]
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def convert_to_gguf(directory, path):
    import gguf

    config, tokenizer, tokenizer_config = (
        json.loads((directory / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    vocab = tokenizer["model"]["vocab"]
    tokens, special_tokens = sorted(vocab, key=vocab.get), tokenizer["added_tokens"]
    special_ids = {token["id"] for token in special_tokens}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [
            gguf.TokenType.CONTROL if index in special_ids else gguf.TokenType.NORMAL
            for index in range(len(tokens))
        ]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(tokenizer_config["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(directory / "model.safetensors").items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp interleaves rotary pairs
            half_width = config["hidden_size"] // config["num_attention_heads"] // 2
            tensor = tensor.unflatten(0, (-1, 2, half_width)).transpose(1, 2).flatten(0, 2)
        tensor = tensor.float() if tensor.ndim == 1 else tensor.half()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), tensor.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def wait_until_healthy(process, port):
    while process.poll() is None:
        with suppress(OSError):
            connection = HTTPConnection("127.0.0.1", port)
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.2)
    pytest.fail(f"llama-server exited with code {process.returncode}")


@pytest.fixture
def base_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPACY_JERE_API_KEY", "test-key")
    directory = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    convert_to_gguf(Path(directory), "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = ["llama-server", "--model", "model.gguf", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--threads", "1", "--ctx-size", "2048", "--parallel", "2", "--offline"]
    with subprocess.Popen(command, env=os.environ | {"LLAMA_API_KEY": "test-key"}) as process:
        try:
            wait_until_healthy(process, port)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_a_real_server_labels_texts_with_structured_output(base_url):
    texts = list(CORPUS)[:2]
    write_inputs(Path(), texts)

    def run_label(output, token_limit):
        flags = ["--schema", "schema.yml", "--teacher", "llm", "--base-url", base_url]
        flags += ["--llm-model", MODEL, "--concurrency", 2, "--llm-set", "temperature=0"]
        flags += ["--llm-set", f"max_completion_tokens={token_limit}"]
        result = run_command("label", "texts.jsonl", output, *flags)
        assert result.exit_code == 0, result.output
        assert "requests: 2; prompt tokens:" in result.output
        return result.output, [json.loads(line) for line in Path(output).read_text().splitlines()]

    output, records = run_label("out.jsonl", 80)
    assert [record["text"] for record in records] == texts
    assert "malformed" not in output and "outside the schema" not in output
    triples = [triple for record in records for triple in record["triples"] + record["doubtful"]]
    assert triples and {triple["relation"] for triple in triples} <= set(RELATIONS)

    output, records = run_label("truncated.jsonl", 2)
    assert "truncated replies: 2" in output and "completion tokens: 4" in output
    assert not any(record["complete"] for record in records)
