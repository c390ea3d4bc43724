"""Models and data sets from the Hugging Face hub, through its own client."""

import asyncio
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

import httpx2
from huggingface_hub import DatasetInfo, HfApi, ModelInfo, errors, get_hf_file_metadata, hf_hub_url
from huggingface_hub.utils.tqdm import disable_progress_bars

from paperlathe.errors import InputError
from paperlathe.plan import Resource
from paperlathe.resources.download import Download, over_the_allowance
from paperlathe.settings import Settings

CODE = (".py", ".pyc", ".sh", ".so", ".ipynb")
WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".onnx", ".h5", ".msgpack", ".gguf")
"""In the order of preference."""
CONFIGURATION = (".json", ".txt", ".model")


async def find_on_hub(settings: Settings, resource: Resource, revision: str | None) -> Download:
    api, named = HfApi(endpoint=settings.hugging_face_url), resource.source.removeprefix("hf:")
    kind = "model" if resource.kind == "model" else "dataset"

    def describe() -> ModelInfo | DatasetInfo:
        ask = api.model_info if kind == "model" else api.dataset_info
        found = ask(named, revision=revision, files_metadata=True, timeout=settings.fetch_timeout)
        assert isinstance(found, ModelInfo | DatasetInfo)
        return found

    with _explained(named):
        info = await asyncio.to_thread(describe)
    listed = {each.rfilename: each.size for each in info.siblings or []}
    names = choose_files(resource, sorted(listed))

    def size_of(name: str) -> int:
        url = hf_hub_url(info.id, name, repo_type=kind, revision=info.sha, endpoint=api.endpoint)
        return listed[name] or get_hf_file_metadata(url, endpoint=api.endpoint).size or 0

    def download(name: str, folder: Path) -> int:
        with disable_progress_bars():
            api.hf_hub_download(info.id, name, repo_type=kind, revision=info.sha, local_dir=folder)
        return (folder / name).stat().st_size

    async def save(folder: Path, allowed: int) -> None:
        with _explained(named):
            if (size := await asyncio.to_thread(sum, map(size_of, names))) > allowed:
                raise over_the_allowance(allowed, size)
            saved = 0
            for name in names:
                saved += await asyncio.to_thread(download, name, folder)
                if saved > allowed:
                    raise over_the_allowance(allowed)
        shutil.rmtree(folder / ".cache", ignore_errors=True)

    return Download(info.sha, save)


def choose_files(resource: Resource, listed: Sequence[str]) -> list[str]:
    """Never code. A model also gets its configuration, and one form of its weights if the
    patterns name none that it has, since they were written without sight of the repository."""
    names = [each for each in listed if "/." not in f"/{each}" and not each.endswith(CODE)]
    patterns = [f"{each}*" if each.endswith("/") else each for each in resource.files]
    chosen = {name for name in names if any(fnmatchcase(name, each) for each in patterns)}
    if resource.kind == "model":
        top = [name for name in names if "/" not in name]
        chosen.update(name for name in (top if patterns else names) if name.endswith(CONFIGURATION))
        if not any(name.endswith(WEIGHTS) for name in chosen):
            forms = ([n for n in among if n.endswith(s)] for among in (top, names) for s in WEIGHTS)
            chosen.update(next(filter(None, forms), []))
    elif not patterns:
        chosen.update(name for name in names if name != "README.md")
    if not chosen and patterns:
        raise InputError(
            f"No file of {resource.source} matches {', '.join(patterns)}. "
            f"Among its files are {', '.join(names[:12])}."
        )
    if not chosen:
        raise InputError(f"{resource.source} has no files but code, which is never run.")
    return sorted(chosen)


@contextmanager
def _explained(named: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError:
        raise InputError(
            f"{named} is gated on Hugging Face. Accept its terms there, and give the runner that "
            "account's HF_TOKEN."
        ) from None
    except errors.RepositoryNotFoundError:
        raise InputError(
            f"Hugging Face has no {named}, or it is private and the runner has no HF_TOKEN for it."
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(f"Hugging Face no longer has the pinned revision of {named}.") from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        raise InputError(f"Hugging Face answered {status} for {named}. Try again later.") from None
    except (httpx2.HTTPError, errors.XetDownloadError, OSError, ValueError, KeyError) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(
            f"{named} could not be downloaded from Hugging Face ({cause}). Check the network and "
            "the disk."
        ) from None
