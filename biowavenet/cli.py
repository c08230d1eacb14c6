"""The command line. Flags, help and YAML keys all come from the signature of each verb's function."""

import argparse
import gc
import inspect
import logging
import sys
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Any

from biowavenet import VERBS
from biowavenet.config import Parser, find_config, instantiate, presets, read_config
from biowavenet.errors import InputError, require

USAGE = "\n".join(
    [
        "usage: biowavenet VERB ...   (biowavenet VERB --help lists its flags)\n",
        *(f"  {verb:10}{summary}" for verb, summary in VERBS.items()),
    ]
)


def run_verb(verb: str, arguments: Sequence[str]) -> Any:
    """Call a verb's function: `*args` are the positionals, and the fields of its `Config` are flags too."""
    flags = Counter(word.partition("=")[0] for word in arguments if word.startswith("--"))
    for flag, count in flags.items():
        require(count == 1, f"{flag} is given {count} times. Give it once; a list is written like [a,b].")
    module = import_module(f"biowavenet.workflows.{verb}")
    function = getattr(module, verb)
    parameters = inspect.signature(function).parameters.values()
    positional = [parameter.name for parameter in parameters if parameter.kind is parameter.VAR_POSITIONAL]

    parser = Parser(prog=f"biowavenet {verb}", description=VERBS[verb], allow_abbrev=False)
    for name in positional:
        parser.add_argument(name, nargs="+")
    names = parser.add_function_arguments(function, skip={"config"})
    if hasattr(module, "Config"):
        parser.add_argument("--config", help=f"a YAML file or a preset: {', '.join(presets(verb))}")
        fields = parser.add_class_arguments(module.Config)
        # The file is read first wherever its flag stands, so that the other flags always override it.
        if source := _config_flag(arguments):
            parser.set_defaults(vars(read_config(module.Config, find_config(verb, source))))
    parsed = parser.parse_args(arguments)

    values = parser.instantiate(parsed)
    keywords = {key: values[key] for key in {name.split(".")[0] for name in names}}
    if hasattr(module, "Config"):
        keywords["config"] = instantiate(module.Config, parser, parsed, fields)
    return function(*(item for name in positional for item in parsed[name]), **keywords)


def _import_for_good(verb: str) -> None:
    """Keep the garbage collector off the libraries' objects: walking them took a third of a short run."""
    gc.disable()
    import_module(f"biowavenet.workflows.{verb}")
    gc.freeze()
    gc.enable()


def _config_flag(arguments: Sequence[str]) -> str | None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config")
    return parser.parse_known_args(arguments)[0].config


def main(argv: Sequence[str] | None = None) -> int:
    """Run one verb and return the exit code."""
    verb, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if verb in ("-h", "--help", "--version"):
        print(version("biowavenet") if verb == "--version" else USAGE)
        return 0
    logger, handler = logging.getLogger("biowavenet"), logging.StreamHandler(sys.stdout)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        require(verb in VERBS, f"There is no verb {verb!r}. Choose from {', '.join(VERBS)}.")
        if argv is None:
            _import_for_good(verb)
        run_verb(verb, arguments)
    except (InputError, OSError) as error:
        print(f"biowavenet {verb}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
    return 0
