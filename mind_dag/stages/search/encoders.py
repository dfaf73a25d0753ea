"""Running an embedding model. One text a call, since a quantised model's vectors vary with their batch."""

import importlib
import json
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mind_dag.settings.config import Search
from mind_dag.stages.search.model import ModelUnavailable, first_line, require_engine, weights_file

Vector = NDArray[np.float32]
# A text, to one vector for each of its tokens.
Network = Callable[[str], Vector]

_DEFAULT_TOKENS, _MOST_TOKENS = 256, 512

_lock = threading.Lock()
_warm: tuple[str, "Encoder"] | None = None


class Encoder:
    """Several threads may use it at once, each on a core of its own."""

    def __init__(self, settings: Search, folder: Path) -> None:
        require_engine(settings)
        self._name = settings.model
        try:
            tokens = min(
                _settings(folder, "sentence_bert_config.json").get("max_seq_length") or _DEFAULT_TOKENS,
                _settings(folder, "config.json").get("max_position_embeddings") or _MOST_TOKENS,
                _MOST_TOKENS,
            )
            self._pooled_token = _pooled_token(folder, self._name)
            self._query_prefix, self._text_prefix = _prefixes(folder, self._name)
            onnx = settings.engine == "onnx"
            self._network = _onnx(weights_file(settings, folder), folder, tokens) if onnx else _torch(folder, tokens)
        except Exception as error:  # each library has its own errors for a damaged or unknown model
            raise ModelUnavailable(f"cannot load {self._name} from {folder}: {first_line(error)}") from error

    def query(self, text: str) -> Vector:
        return self._vector(self._query_prefix + text)

    def text(self, text: str) -> Vector:
        return self._vector(self._text_prefix + text)

    def _vector(self, text: str) -> Vector:
        try:
            states = np.atleast_2d(self._network(text)).astype(np.float32)
        except Exception as error:
            raise ModelUnavailable(f"{self._name} gives no embeddings: {first_line(error)}") from error
        pooled = np.nan_to_num(states.mean(axis=0) if self._pooled_token is None else states[self._pooled_token])
        vector: Vector = pooled / np.float32(max(float(np.linalg.norm(pooled)), 1e-9))
        return vector


def warm_encoder(settings: Search, folder: Path, model: str) -> Encoder:
    global _warm
    with _lock:
        if _warm is None or _warm[0] != model:
            _warm = model, Encoder(settings, folder)
        return _warm[1]


def _settings(folder: Path, name: str) -> dict[str, Any]:
    return dict(json.loads((folder / name).read_bytes())) if (folder / name).is_file() else {}


def _pooled_token(folder: Path, name: str) -> int | None:
    """None for the mean of all. ONNX exports often leave the setting out, and then the model's family tells."""
    pooling = _settings(folder, "1_Pooling/config.json")
    mode = pooling.get("pooling_mode")
    if pooling.get("pooling_mode_lasttoken") or mode == "lasttoken":
        return -1
    first = pooling.get("pooling_mode_cls_token") or mode == "cls" or (not pooling and re.search(r"(?i)\bbge-", name))
    return 0 if first else None


def _prefixes(folder: Path, name: str) -> tuple[str, str]:
    """What the model was trained to see before a query, and before a text."""
    prompts = _settings(folder, "config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and re.search(r"(?i)\be5-", name):
        return "query: ", "passage: "
    return prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or ""


def _tokenizer(path: Path, tokens: int) -> Callable[[str], list[int]]:
    """Without the file's own padding. transformers still needs tokenizers 0.x, whose interface differs from 1.x."""
    tokenizers = importlib.import_module("tokenizers")
    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    if hasattr(tokenizer, "compile"):
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(tokens)
        tokenizer = tokenizer.compile()
    else:
        tokenizer.no_padding()
        tokenizer.enable_truncation(tokens)
    return lambda text: tokenizer.encode(text).ids


def _onnx(weights: Path, folder: Path, tokens: int) -> Network:
    # Its builds send usage data unless told before they load; the call covers a host program that loaded it first.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
    names, encode = [each.name for each in session.get_inputs()], _tokenizer(folder / "tokenizer.json", tokens)
    # An export that pools by itself knows best.
    outputs = [each.name for each in session.get_outputs()]
    output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def network(text: str) -> Vector:
        ids = np.array([encode(text)], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs["position_ids"] = np.arange(ids.size, dtype=np.int64)[None]
        states: Vector = session.run([output], {name: inputs[name] for name in names})[0][0]
        return states

    return network


def _torch(folder: Path, tokens: int) -> Network:
    transformers, torch = map(importlib.import_module, ("transformers", "torch"))
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
    local = {"local_files_only": True, "trust_remote_code": False}
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32, **local).to(device).eval()
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    # One call already uses every core, and the tokenizer cannot be shared.
    lock = threading.Lock()

    def network(text: str) -> Vector:
        with lock, torch.inference_mode():
            inputs = tokenizer(text, truncation=True, max_length=tokens, return_tensors="pt").to(device)
            states: Vector = encoder(**inputs)[0][0].cpu().numpy()
        return states

    return network
