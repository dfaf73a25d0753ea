"""A Hugging Face chat model, run in this process."""

import importlib
import importlib.util
import sys
import threading
import time
from typing import Any

from mind_dag.core.errors import MindError
from mind_dag.settings.config import Extract
from mind_dag.stages.extract.llm.backends.base import Backend, Reply
from mind_dag.stages.extract.llm.failures import Failure, TooLong

_SHORTEST_REPLY_TOKENS = 128


class Transformers(Backend):
    def __init__(self, settings: Extract) -> None:
        if not all(map(importlib.util.find_spec, ("transformers", "torch"))):
            raise MindError("the transformers back end needs its extra: pip install '.[transformers]' in a clone")
        self._name = settings.model
        self._seconds = settings.timeout_seconds
        # One generation already uses every core.
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def complete(self, prompt: str, max_tokens: int, stop: threading.Event) -> Reply:
        with self._lock:
            tokenizer, model = self._loaded = self._loaded or self._load()
            # A turn that spells out one of the model's control tokens could otherwise end the user's message.
            for token in tokenizer.get_added_vocab():
                if token.startswith(("<", "[")):
                    prompt = prompt.replace(token, f"\\u{ord(token[0]):04x}{token[1:]}")
            inputs = tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt", return_dict=True
            ).to(model.device)
            asked = inputs["input_ids"].shape[1]
            window = getattr(model.config.get_text_config(), "max_position_embeddings", None) or asked + max_tokens
            room = min(max_tokens, window - asked)
            if room < min(max_tokens, _SHORTEST_REPLY_TOKENS):
                raise TooLong(f"{self._name} reads at most {window:,} tokens; lower extract.batch_tokens")
            deadline = time.monotonic() + self._seconds

            def out_of_time(tokens: Any, scores: Any, **named: Any) -> Any:
                return tokens.new_full((len(tokens),), stop.is_set() or time.monotonic() > deadline).bool()

            output = model.generate(**inputs, max_new_tokens=room, do_sample=False, stopping_criteria=[out_of_time])[0]
            if stop.is_set() or time.monotonic() > deadline:
                raise Failure(f"{self._name} gave no answer in {self._seconds:g} s (extract.timeout_seconds)")
            text = tokenizer.decode(output[asked:], skip_special_tokens=True)
            return Reply(text, len(output), len(output) - asked >= room)

    def _load(self) -> tuple[Any, Any]:
        transformers, torch = map(importlib.import_module, ("transformers", "torch"))
        if not sys.stderr.isatty():
            transformers.logging.disable_progress_bar()
        device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self._name, trust_remote_code=False)
            # Half precision is many times slower on most CPUs.
            model = transformers.AutoModelForCausalLM.from_pretrained(
                self._name, trust_remote_code=False, dtype=torch.float32 if device == "cpu" else "auto"
            )
        except (OSError, ValueError) as error:
            raise Failure(f"cannot load {self._name} (extract.model): {str(error).partition(chr(10))[0]}") from error
        if not tokenizer.chat_template:
            raise Failure(f"{self._name} is not a chat model (extract.model)")
        return tokenizer, model.to(device)
