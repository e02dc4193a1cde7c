"""Finding and loading a pretrained model. A final model carries this module as code.

The libraries are imported only where they are used, since torch takes seconds to load.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.digests import file_digest

_SETTINGS = ("*.json", "*.txt", "*.model", "*.codes", "*.jinja")
_SAFE_WEIGHTS, _OLD_WEIGHTS = "*.safetensors", "*pytorch_model*.bin"
_UNUSED = ("onnx/*", "openvino/*", "coreml/*", "checkpoint-*", "eval/*", ".*", "*/.*")
_CONSTRUCTED = {"activation_function": "torch.", "type": "sentence_transformers."}
"""Keys whose value sentence-transformers imports and calls, and where that must lead."""


class EncoderError(ValueError):
    """Its text says what is wrong with the model, to follow the model's name."""


class EncoderNotFoundError(EncoderError):
    """The name leads to no model, either on the hub or in a folder."""


def download(name: str, revision: str | None) -> Path:
    """Settings and weights, and never a file of code. The folder is named after the commit."""
    from huggingface_hub import snapshot_download

    for weights in (_SAFE_WEIGHTS, _OLD_WEIGHTS):
        wanted = {"allow_patterns": [*_SETTINGS, weights], "ignore_patterns": list(_UNUSED)}
        try:
            folder = Path(snapshot_download(name, revision=revision, **wanted))
        except Exception as fault:  # The hub's client raises those of its HTTP library too.
            said = next((line for line in str(fault).splitlines() if line), type(fault).__name__)
            raise EncoderNotFoundError(f"cannot be fetched: {said[:200].rstrip('.')}.") from None
        if any(folder.glob(weights)) or any(folder.glob(f"0_*/{weights}")):
            break
    return folder


def downloaded(name: str, commit: str) -> Path | None:
    """Asks no server."""
    with suppress(ImportError, OSError, ValueError):
        from huggingface_hub import constants
        from huggingface_hub.file_download import repo_folder_name

        repository = repo_folder_name(repo_id=name, repo_type="model")
        if commit.isalnum():
            return Path(constants.HF_HUB_CACHE, repository, "snapshots", commit)
    return None


def model_files(folder: Path) -> dict[str, str]:
    """The digest of each file that shapes the vectors, by its path in the folder."""
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    names = sorted(name for name in names if not _among(name, _UNUSED))
    safe = {Path(name).parent for name in names if fnmatch(name, _SAFE_WEIGHTS)}
    return {
        name: file_digest(folder / name)
        for name in names
        if _among(name, (*_SETTINGS, _SAFE_WEIGHTS))
        or (fnmatch(name, _OLD_WEIGHTS) and Path(name).parent not in safe)
    }


def _among(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def differing(pinned: Mapping[str, str], present: Mapping[str, str]) -> list[str]:
    return sorted(name for name in {*pinned, *present} if pinned.get(name) != present.get(name))


def refuse_unusable(folder: Path, files: Iterable[str]) -> None:
    if not any(_among(name, (_SAFE_WEIGHTS, _OLD_WEIGHTS)) for name in files):
        raise EncoderError("holds no weights (model.safetensors or pytorch_model.bin).")
    for name in (name for name in files if name.endswith(("config.json", "modules.json"))):
        try:
            settings = json.loads((folder / name).read_bytes())
        except ValueError:
            raise EncoderError(f"has a damaged {name}.") from None
        # For a folder, sentence-transformers would follow these whatever it is told.
        if foreign := next(_foreign_names(settings, name), None):
            raise EncoderError(f"needs code of its own ({foreign} in {name}), which is never run.")


def _foreign_names(settings: Any, file: str) -> Iterator[str]:
    named: list[tuple[str, Any]] = []
    if isinstance(settings, list) and file.endswith("modules.json"):
        named = [("type", module.get("type")) for module in settings if isinstance(module, dict)]
    elif isinstance(settings, dict):
        routed = settings.get("types")
        named = [("type", each) for each in routed.values()] if isinstance(routed, dict) else []
        named.append(("activation_function", settings.get("activation_function")))
    for key, value in named:
        if "." in str(value) and not str(value).startswith(_CONSTRUCTED[key]):
            yield str(value)


def verified_folder(name: str, place: str, files: Mapping[str, str], *, on_hub: bool) -> Path:
    """`place` is a commit on the hub, or else a folder. Raises LookupError for other weights."""
    folder = downloaded(name, place) if on_hub else Path(place)
    if on_hub and not (folder and all((folder / file).is_file() for file in files)):
        folder = download(name, place)
    if folder is None or not folder.is_dir():
        raise EncoderNotFoundError("is a folder that is not there.")
    if changed := differing(files, model_files(folder)):
        raise LookupError(
            f"The encoder {name} is not the one that was locked: {', '.join(changed)}."
        )
    refuse_unusable(folder, files)
    return folder


def _quietly() -> None:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def _lacks(weights: Sequence[str]) -> EncoderError:
    return EncoderError(
        f"has no weights for {weights[0]}.\n"
        "They would be filled in at random. Save the whole model again, or choose another."
    )


class TextModel:
    """Gives what `SentenceTransformer.encode` gives."""

    def __init__(self, folder: Path, device: str) -> None:
        from sentence_transformers import SentenceTransformer

        _quietly()
        self._model = SentenceTransformer(
            str(folder), device=device, trust_remote_code=False, local_files_only=True
        ).float()
        self._folder = folder
        self.most_tokens: int | None = self._model.max_seq_length

    def refuse_lacking_weights(self) -> None:
        """The library fills them in at random and keeps no list, so each part is loaded again."""
        from transformers import PreTrainedModel

        listing = self._folder / "modules.json"
        modules = json.loads(listing.read_bytes()) if listing.is_file() else []
        places = {module["name"]: module["path"] for module in modules}
        for name, module in self._model.named_children():
            if not isinstance(inner := getattr(module, "auto_model", None), PreTrainedModel):
                continue
            _, loading = type(inner).from_pretrained(
                self._folder / places.get(name, ""),
                config=inner.config,
                output_loading_info=True,
                local_files_only=True,
            )
            # Most models pool their tokens themselves, and never use the pooler's weights.
            pools = "pooler_output" in str(getattr(module, "modality_config", {}).get("text"))
            if random := sorted(k for k in loading["missing_keys"] if pools or "pooler" not in k):
                raise _lacks(random)

    def __call__(self, texts: Sequence[str]) -> NDArray[Any]:
        vectors = self._model.encode(list(texts), batch_size=len(texts), show_progress_bar=False)
        return np.asarray(vectors)

    def cut(self, texts: Sequence[str]) -> list[int]:
        """For each text, the number of tokens that it was cut to, or 0 if it was read whole."""
        most, tokenizer = self.most_tokens, self._model.tokenizer
        if not (most and callable(tokenizer)):
            return [0] * len(texts)
        tokens = tokenizer(list(texts), truncation=True, max_length=most + 1)["input_ids"]
        return [most if len(each) > most else 0 for each in tokens]


class ImageModel:
    """Gives the model's pooled output, or its first token where the weights hold no pooler."""

    def __init__(self, folder: Path, device: str) -> None:
        from transformers import AutoModel
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        _quietly()
        safe = {"trust_remote_code": False, "local_files_only": True}
        self._prepare = AutoImageProcessor.from_pretrained(folder, backend="pil", **safe)
        model, loading = AutoModel.from_pretrained(folder, output_loading_info=True, **safe)
        self._model, self._device = model.float().to(device).eval(), device
        # What the weights lack is filled at random, anew in each process.
        lacking = [key for key in loading["missing_keys"] if not key.endswith("batches_tracked")]
        self._pools = not lacking
        if random := sorted(key for key in lacking if "pooler" not in key):
            raise _lacks(random)

    def __call__(self, images: Iterable[Any]) -> NDArray[Any]:
        """Takes one image at a time, since only their prepared forms are small."""
        import torch

        prepared = [self._prepare(image, return_tensors="pt")["pixel_values"] for image in images]
        same = len({each.shape for each in prepared}) == 1
        batches = [torch.cat(prepared)] if same else prepared
        with torch.inference_mode():
            return np.concatenate([self._vectors(batch) for batch in batches])

    def _vectors(self, batch: Any) -> NDArray[Any]:
        # A model of both images and texts, such as CLIP, has a method for each.
        forward = getattr(self._model, "get_image_features", self._model)
        output = forward(pixel_values=batch.to(self._device))
        pooled = getattr(output, "pooler_output", None) if self._pools else None
        vectors = output.last_hidden_state[:, 0] if pooled is None else pooled
        return np.asarray(vectors.flatten(1).cpu())
