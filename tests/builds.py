"""Builds the product again, as a user would.

With the flags of BUILD, and a folder as deep under the sources, ccache has every object already.
"""

import json
import os
import shlex
import shutil
import subprocess

from harness import BUILD, ROOT, environment, run

FOLDER = BUILD.relative_to(ROOT).as_posix() if BUILD.is_relative_to(ROOT) else "build"
# Only there to turn a hang into a failure, and enough for a build without ccache.
TIMEOUT = 1800


def slowly(*argv, env=None, **options):
    """Like harness.run, for what may take minutes. Gives all that it wrote."""
    result = subprocess.run([str(word) for word in argv], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, errors="replace", timeout=TIMEOUT,
                            env=environment(**(env or {})), **options)
    assert result.returncode == 0, f"{argv} exited {result.returncode}:\n{result.stdout[-8000:]}"
    return result.stdout


def same_flags():
    """meson's options that give BUILD's compiler flags."""
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    return [f"-D{option['name']}={str(option['value']).lower()}" for option in options
            if option["name"] in ("optimization", "debug", "werror")]


def same_flags_for_debian():
    """The variables that make debian/rules compile as BUILD does."""
    # debhelper changes these, and ccache would then look elsewhere or hash them.
    changed = "HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "LC_ALL", "SOURCE_DATE_EPOCH"
    restore = [f"--unset={name}" for name in changed]
    restore += [f"{name}={os.environ[name]}" for name in changed if name in os.environ]
    return {"CC": shlex.join(["env", *restore, "ccache", "cc"]) if shutil.which("ccache") else "cc",
            "DEB_CFLAGS_SET": "", "DEB_CPPFLAGS_SET": "",
            "MESON_FOLDER": FOLDER, "MESON_OPTIONS": " ".join(same_flags())}


def commit_working_tree(folder):
    """Makes FOLDER a repository of what `git add --all` would commit here."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = "git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"
    for words in ["init"], ["add", "--all"], ["commit", "--message=The working tree"]:
        run(*git, *words, env={"GIT_CONFIG_GLOBAL": os.devnull})


def configure(source, *options):
    slowly("meson", "setup", FOLDER, *same_flags(), *options, cwd=source)
    return source / FOLDER


def install_and_delete(source, *options, destdir=""):
    slowly("meson", "install", "-C", configure(source, *options), env={"DESTDIR": destdir})
    shutil.rmtree(source)
