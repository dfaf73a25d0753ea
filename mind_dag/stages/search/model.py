"""Which embedding model is meant, and where its files are. Only `download` ever uses the network."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.settings.config import Search

_SAMPLES = 32
_TIMEOUT_SECONDS = 20
# In order of preference.
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TORCH_FILES = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
_TOKENIZER_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model", "spiece.model")
_SETTINGS_FILES = (
    *("config.json", "tokenizer_config.json", "special_tokens_map.json", "merges.txt"),
    *("sentence_bert_config.json", "config_sentence_transformers.json", "1_Pooling/config.json"),
)


class ModelUnavailable(MindError):
    """Search goes on without it, by words only."""


def model_id(settings: Search, folder: Path) -> str:
    """Vectors are compared only with those of the same id. It follows the weights, which may change under a name."""
    path = weights_file(settings, folder)
    try:
        with open(path, "rb") as file:
            size, samples = os.fstat(file.fileno()).st_size, []
            for step in range(_SAMPLES):
                file.seek(size * step // _SAMPLES)
                samples.append(file.read(256))
    except OSError as error:
        raise ModelUnavailable(f"{path}: cannot read: {error.strerror}") from error
    return f"{settings.engine}:{settings.model}:{digest(size, samples)}"


def weights_file(settings: Search, folder: Path) -> Path:
    return next(folder / name for name in _weights(settings) if os.path.isfile(folder / name))


def _weights(settings: Search) -> tuple[str, ...]:
    return _ONNX_FILES if settings.engine == "onnx" else _TORCH_FILES


def _is_whole(folder: Path, settings: Search) -> bool:
    tokenizers = _TOKENIZER_FILES[:1] if settings.engine == "onnx" else _TOKENIZER_FILES
    return all(any(os.path.isfile(folder / name) for name in names) for names in (_weights(settings), tokenizers))


def _is_path(name: str) -> bool:
    return os.path.isabs(name) or name.startswith(("~", "."))


def _hub_cache() -> Path:
    """As huggingface_hub finds it. Importing that to ask would take a fifth of a cold query's time."""
    base = os.environ.get("HF_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or os.path.join(base, "hub")
    return Path(os.path.expandvars(os.path.expanduser(cache)))


def local_folder(settings: Search) -> Path | None:
    """None if it has yet to be downloaded."""
    if _is_path(settings.model):
        folder = Path(os.path.expanduser(settings.model))
        # A relative path would mean another folder in each project.
        if not (folder.is_absolute() and _is_whole(folder, settings)):
            raise ModelUnavailable(
                f"{settings.model} (search.model) is not the full path of a folder "
                f"with {_weights(settings)[0]} and tokenizer.json"
            )
        return folder
    repository = _hub_cache() / f"models--{settings.model.replace('/', '--')}"
    try:
        folder = repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    except (OSError, ValueError):
        return None
    return folder if _is_whole(folder, settings) else None


def require_engine(settings: Search) -> None:
    if settings.engine == "transformers" and not (find_spec("transformers") and find_spec("torch")):
        raise ModelUnavailable(
            "the transformers engine (search.engine) needs its extra: pip install '.[transformers]' in a clone"
        )


def download(settings: Search, announce: Callable[[str], None]) -> Path:
    import huggingface_hub as hub

    name = settings.model
    announce(
        f"Downloading the embedding model {name} from Hugging Face to {_hub_cache()}, once. "
        "None of your history is sent. To do without, set search.semantic = false."
    )
    try:
        files = [each.rfilename for each in hub.model_info(name, timeout=_TIMEOUT_SECONDS).siblings or ()]
        if not (weights := [file for file in _weights(settings) if file in files][:1]):
            advice = 'it has no ONNX file; set search.engine = "transformers"'
            raise ValueError(advice if settings.engine == "onnx" else "it has no weights that transformers reads")
        shards = [file for file in files if file.startswith((f"{weights[0]}_data", "model-0"))]
        # The weights come last: once they are there, the model counts as whole.
        for file in (*(file for file in (*_SETTINGS_FILES, *_TOKENIZER_FILES) if file in files), *shards, *weights):
            hub.hf_hub_download(name, file)
    except Exception as error:  # the hub, its HTTP client and the disk each have their own
        raise ModelUnavailable(f"cannot download {name} (search.model): {first_line(error)}") from error
    if folder := local_folder(settings):
        return folder
    raise ModelUnavailable(f"{name} (search.model) has no tokenizer.json")


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
