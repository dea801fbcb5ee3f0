"""A compile cache that is read-only, damaged or full."""

import errno
import os
import shutil
from pathlib import Path
from types import FunctionType

import numba
import pytest
from numba.core import caching

from c45_kernels import compiler, first_run
from c45_kernels.disk_cache import Folder
from c45_polars.cli import compiling

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives a kernel as a new process would have it. `c45 compile` knows of no other."""
    source, kernels = tmp_path / "package" / "doubling.py", []
    source.parent.mkdir()
    source.write_text("def doubled(x): return 2 * x")
    code = compile(source.read_text(), source, "exec").co_consts[0]
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(caching.AppDirs, "user_cache_dir", str(tmp_path / "user"))
    monkeypatch.setattr(compiler, "KERNELS", kernels)
    monkeypatch.setattr(compiling, "KERNELS", kernels)
    monkeypatch.setattr(compiling, "call_every_kernel", lambda: kernels[0](1))

    def new():
        kernels.clear()
        return compiler.kernel(FunctionType(code, {"__name__": __name__}))

    return new


def compiles(kernel):
    assert kernel(21) == 42
    return bool(kernel.dispatcher.stats.cache_misses)


def interprets(kernel, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(first_run, "_allowance", first_run._Allowance(1000))
        assert kernel(21) == 42
    return not kernel.dispatcher.signatures


def make_read_only(root, monkeypatch):
    """Permissions would not stop the superuser."""
    probe = caching._CacheLocator.ensure_cache_path

    def ensure_cache_path(locator):
        if Path(locator.get_cache_path()).is_relative_to(root):
            raise PermissionError
        probe(locator)

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", ensure_cache_path)


@pytest.mark.parametrize("locked", ["package", "named", "."])
def test_a_read_only_cache_is_used(locked, start, tmp_path, monkeypatch, capsys):
    if locked == "named":
        monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "named"))
    assert compiles(start())
    files = sorted(tmp_path.rglob("*.nb?"))
    make_read_only(tmp_path / locked, monkeypatch)
    assert not compiles(start())
    assert not interprets(start(), monkeypatch)
    compiling.compile_kernels()
    assert capsys.readouterr().out.endswith(f"kept under {files[0].parent}\n")
    assert sorted(tmp_path.rglob("*.nb?")) == files


def test_what_a_read_only_cache_lacks_is_kept_in_the_users_own(start, tmp_path, monkeypatch):
    make_read_only(tmp_path / "package", monkeypatch)
    assert [compiles(start()), compiles(start())] == [True, False]


def test_a_named_folder_is_a_cache_of_its_own(start, tmp_path, monkeypatch):
    assert compiles(start())
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "named"))
    assert compiles(start())


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "garbage": lambda content: content[::-1],
    "one bit": lambda content: content[:200] + bytes([content[200] ^ 1]) + content[201:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_counts_as_absent_and_is_replaced(pattern, damage, start, tmp_path, monkeypatch):
    assert compiles(start())
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert interprets(start(), monkeypatch)
    assert [compiles(start()), compiles(start())] == [True, False]


def test_a_full_disk_is_an_error_only_for_the_compile_command(start, monkeypatch):
    def save_data(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Folder, "_save_data", save_data)
    assert compiles(start())
    assert interprets(start(), monkeypatch)
    with pytest.raises(ValueError, match=r"could not be kept in .*No space left"):
        compiling.compile_kernels()


def test_no_folder_is_an_error_only_for_the_compile_command(start, tmp_path, monkeypatch):
    make_read_only(tmp_path, monkeypatch)
    assert compiles(start())
    with pytest.raises(ValueError, match="there is no folder"):
        compiling.compile_kernels()


def test_a_folder_that_was_removed_is_made_again(start):
    kernel = start()
    shutil.rmtree(kernel.cache.cache_path)
    assert [compiles(kernel), compiles(start())] == [True, False]
